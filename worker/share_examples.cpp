#include "worker/share_examples.h"

#include <algorithm>

#include "common/random.h"

namespace gourmet {
namespace {

/// How many pairs of adjacent pieces have come before.
int64_t repeats(const Tokens& tokens) {
  std::vector<std::pair<Token, Token>> pairs;
  for (size_t i = 1; i < tokens.size(); ++i) pairs.emplace_back(tokens[i - 1], tokens[i]);
  std::ranges::sort(pairs);
  return std::ssize(std::ranges::unique(pairs));
}

/// Greedy search can fall into a loop. As a source that does little harm; as a target it teaches more loops.
bool may_be_target(const Tokens& synthetic, const Tokens& origin) { return repeats(synthetic) <= repeats(origin); }

Example pair_of(DealtExample& planned, const Direction& direction, uint64_t key) {
  Tokens source = direction.source_tokens(planned.sentence);
  Tokens target = direction.target_tokens(planned.sentence);
  if (!planned.is_synthetic())
    return {{std::move(source), direction.target(), key, direction.source()}, std::move(target)};
  if (planned.is_turned() && may_be_target(planned.synthetic, source)) {
    return {{std::move(target), planned.language, key, direction.target()}, std::move(planned.synthetic)};
  }
  return {{std::move(planned.synthetic), direction.target(), key, planned.language}, std::move(target)};
}

}  // namespace

ShareExamples::ShareExamples(std::span<DealtExample> share, int64_t step, const Corpus& corpus,
                             const Transformer& model, Teacher& teacher, const PieceSplitter& splitter, int64_t seed) {
  teacher.complete(share);

  const RandomKey step_key = RandomKey(seed).with("dropout").with(step);
  for (DealtExample& planned : share) {
    const Direction& direction = corpus.directions(Split::train)[planned.direction];
    const RandomKey key = step_key.with(planned.index);
    auto [source, target] = pair_of(planned, direction, key.bits());
    source.tokens = splitter(std::move(source.tokens), key.with(0), kMostPositions);
    Example example = make_example(model, std::move(source), splitter(std::move(target), key.with(1), kMostPositions));
    counts.scored_tokens += static_cast<double>(example.target_rows());
    counts.source_tokens += static_cast<double>(example.source_rows());
    // A turned pair counts as it was planned, so that the totals do not depend on who decoded it.
    const auto tokens = static_cast<double>(planned.is_turned() ? direction.target_length(planned.sentence) + 1
                                                                : example.target_rows());
    counts.target_tokens += tokens;
    if (planned.is_synthetic()) counts.synthetic_tokens += tokens;
    if (planned.synthetic_length > 0) counts.pool_tokens += tokens;
    examples.push_back(std::move(example));
  }
  std::ranges::stable_sort(examples, {}, [](const Example& example) { return example.source.target_language; });
}

}  // namespace gourmet
