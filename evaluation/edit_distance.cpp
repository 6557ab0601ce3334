#include "evaluation/edit_distance.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gourmet::evaluation {
namespace {

constexpr int kBeam = 25;
/// Small enough that two of them add without overflow.
constexpr int kUnreachable = 1 << 29;

}  // namespace

BeamEditDistance::BeamEditDistance(const SentencePair& pair)
    : hypothesis_(pair.hypothesis), reference_(pair.reference) {
  const int last = static_cast<int>(hypothesis_.size());
  const int columns = static_cast<int>(reference_.size()) + 1;
  const double slope = static_cast<double>(reference_.size()) / last;
  // On a steep diagonal the beam widens, so that each row still touches the next.
  const int beam = slope > 2 * kBeam ? static_cast<int>(std::ceil(slope / 2 + kBeam)) : kBeam;
  size_t cells = 0;
  for (int i = 0; i <= last; ++i) {
    const int diagonal = static_cast<int>(i * slope);
    const int end = i == 0 || i == last ? columns : std::min(columns, diagonal + beam);
    rows_.push_back({std::max(0, diagonal - beam), end, cells});
    cells += end - rows_.back().begin;
  }
  from_start_.resize(cells);
  std::iota(from_start_.begin(), from_start_.begin() + columns, 0);
  for (int i = 1; i <= last; ++i) {
    advance(i, hypothesis_[i - 1], &from_start_[rows_[i - 1].offset], &from_start_[rows_[i].offset]);
  }
  fill_costs_to_end();
}

int BeamEditDistance::at(const std::vector<int>& table, int i, int j) const {
  const Row& row = rows_[i];
  return j >= row.begin && j < row.end ? table[row.offset + j - row.begin] : kUnreachable;
}

void BeamEditDistance::advance(int i, char32_t word, const int* above, int* costs) const {
  const Row upper = rows_[i - 1];
  const Row row = rows_[i];
  int cost = kUnreachable;
  for (int j = row.begin; j < row.end; ++j) {
    ++cost;
    if (j < upper.end) cost = std::min(cost, above[j - upper.begin] + 1);
    if (j > upper.begin && j <= upper.end) {
      cost = std::min(cost, above[j - 1 - upper.begin] + (word != reference_[j - 1]));
    }
    costs[j - row.begin] = cost;
  }
}

void BeamEditDistance::fill_costs_to_end() {
  to_end_.resize(from_start_.size());
  const int last = static_cast<int>(hypothesis_.size());
  for (int i = last; i >= 0; --i) {
    const Row row = rows_[i];
    int cost = i == last ? -1 : kUnreachable;
    for (int j = row.end - 1; j >= row.begin; --j) {
      ++cost;
      if (i < last) cost = std::min(cost, at(to_end_, i + 1, j) + 1);
      if (i < last && j < std::ssize(reference_)) {
        cost = std::min(cost, at(to_end_, i + 1, j + 1) + (hypothesis_[i] != reference_[j]));
      }
      to_end_[row.offset + j - row.begin] = cost;
    }
  }
}

int BeamEditDistance::distance() const { return from_start_.back(); }

int BeamEditDistance::distance_with(int start, TextView words) const {
  std::vector<int> above;
  std::vector<int> costs;
  const int* latest = &from_start_[rows_[start].offset];
  int i = start;
  for (const char32_t word : words) {
    ++i;
    costs.resize(rows_[i].end - rows_[i].begin);
    advance(i, word, latest, costs.data());
    above.swap(costs);
    latest = above.data();
  }
  int best = kUnreachable;
  const Row row = rows_[i];
  for (int cell = 0; cell < row.end - row.begin; ++cell)
    best = std::min(best, latest[cell] + to_end_[row.offset + cell]);
  return best;
}

Alignment BeamEditDistance::align() const {
  int i = static_cast<int>(hypothesis_.size());
  int j = static_cast<int>(reference_.size());
  Alignment alignment{std::vector<bool>(i, true), std::vector<bool>(j, true), std::vector<int>(j + 1)};
  // Which shifts get tried depends on how ties break: a word for a word first, then a surplus word, then a missing one.
  while (i > 0 && j > 0) {
    const int cost = at(from_start_, i, j);
    const bool differ = hypothesis_[i - 1] != reference_[j - 1];
    alignment.hypothesis_used[j] = i;
    if (cost == at(from_start_, i - 1, j - 1) + differ) {
      alignment.hypothesis_wrong[--i] = differ;
      alignment.reference_wrong[--j] = differ;
    } else if (cost == at(from_start_, i - 1, j) + 1) {
      --i;
    } else {
      --j;
    }
  }
  return alignment;
}

}  // namespace gourmet::evaluation
