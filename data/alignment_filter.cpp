#include "data/alignment_filter.h"

#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gourmet {
namespace {

float mean_evidence(std::span<const Link> links) {
  float sum = 0;
  for (const Link& link : links) sum += link.evidence;
  return sum / static_cast<float>(links.size());
}

/// With no link at all, as far as one could be.
float mean_distance(std::span<const Link> links, size_t source_length) {
  int sum = 0;
  int linked = 0;
  for (int j = 0; j < std::ssize(links); ++j) {
    if (links[j].source < 0) continue;
    sum += std::abs(links[j].source - j);
    ++linked;
  }
  return linked > 0 ? static_cast<float>(sum) / static_cast<float>(linked)
                    : static_cast<float>(std::max(links.size(), source_length));
}

}  // namespace

void AlignmentFilter::add(const std::array<std::span<const Token>, 2>& sides) {
  constexpr size_t kPartTokens = 1 << 24;
  for (const int side : {0, 1}) part_[side].add(sides[side]);
  const size_t held = part_[0].tokens().size() + part_[1].tokens().size();
  // A small last part would learn too little, so it joins this one.
  const bool few_are_left = most_pairs_ - std::ssize(scores_) < std::ssize(part_[0]) * 3 / 2;
  if (held >= kPartTokens * (few_are_left ? 2 : 1)) score_part();
}

void AlignmentFilter::score_part() {
  const size_t first = scores_.size();
  scores_.resize(first + part_[0].size());
  for (const int side : {0, 1}) {
    const Sentences& sources = part_[side];
    const Sentences& targets = part_[1 - side];
    // A thread that waits here must not take up another language pair.
    const std::vector<Link> links = tbb::this_task_arena::isolate([&] { return align(sources, targets); });
    for (size_t i = 0; i < targets.size(); ++i) {
      const std::span<const Link> own = std::span(links).subspan(targets.start(i), targets[i].size());
      scores_[first + i] +=
          options_.score == Score::likelihood ? mean_evidence(own) : -mean_distance(own, sources[i].size());
    }
  }
  part_ = {};
}

std::vector<bool> AlignmentFilter::finish() {
  score_part();
  std::vector<uint32_t> order(scores_.size());
  std::iota(order.begin(), order.end(), 0);
  const auto end = order.begin() + static_cast<int64_t>(options_.share * static_cast<double>(order.size()) + 1e-6);
  std::ranges::nth_element(order, end, {}, [&](uint32_t i) { return std::pair(scores_[i], i); });
  std::vector<bool> worst(order.size());
  std::for_each(order.begin(), end, [&](uint32_t i) { worst[i] = true; });
  return worst;
}

}  // namespace gourmet
