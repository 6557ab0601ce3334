#include "worker/share_examples.h"

#include <algorithm>

#include "coordinator/stages.h"
#include "data/noise.h"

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

}  // namespace

ShareReader::ShareReader(const Config& config, const Corpus& corpus, const Transformer& model, Teacher& teacher)
    : corpus_(corpus),
      model_(model),
      teacher_(teacher),
      splitter_(model.vocabulary(), config.train().subword_dropout()),
      key_(RandomKey(config.seed()).with("dropout")),
      tasks_(all_tasks(config)) {}

Example ShareReader::pair_of(DealtExample& planned, const Direction& text, RandomKey key) const {
  const TaskConfig& task = tasks_.at(planned.task);
  const Vocabulary& vocabulary = corpus_.vocabulary();
  Example pair{{text.source_tokens(planned.sentence), text.target(), key.bits(), text.source()},
               text.target_tokens(planned.sentence)};
  auto& [source, target] = pair;
  if (planned.is_turned() && may_be_target(planned.synthetic, source.tokens))
    return {{std::move(target), planned.language, key.bits(), text.target()}, std::move(planned.synthetic)};
  if (planned.is_synthetic()) {
    source.tokens = std::move(planned.synthetic);
    source.language = planned.language;
  } else if (planned.synthesis == Synthesis::source_from_noise) {
    const WordNoise noise{task.shuffle(), task.drop(), task.blank(), task.spans(), task.span_length()};
    source.tokens = noise(target, vocabulary, key.with("noise"));
    source.language = text.target();
  }
  // No real source starts with this piece, so it serves as the mark.
  if (task.tag()) source.tokens.insert(source.tokens.begin(), vocabulary.end_of_sentence());
  source.tokens = fitted(std::move(source.tokens));
  return pair;
}

ShareExamples ShareReader::read(std::span<DealtExample> share, int64_t step) const {
  teacher_.complete(share);

  ShareExamples result;
  auto& [examples, counts] = result;
  const RandomKey step_key = key_.with(step);
  for (DealtExample& planned : share) {
    const Direction& direction = corpus_.training_texts()[planned.direction];
    const RandomKey key = step_key.with(planned.index);
    auto [source, target] = pair_of(planned, direction, key);
    source.tokens = splitter_(std::move(source.tokens), key.with(0), kMostPositions);
    Example example =
        make_example(model_, std::move(source), splitter_(std::move(target), key.with(1), kMostPositions));
    counts.scored_tokens += static_cast<double>(example.target_rows());
    counts.source_tokens += static_cast<double>(example.source_rows());
    // A turned pair counts as it was planned, so that the totals do not depend on who decoded it.
    const auto tokens = static_cast<double>(planned.is_turned() ? direction.target_length(planned.sentence) + 1
                                                                : example.target_rows());
    counts.target_tokens += tokens;
    if (planned.is_synthetic() || direction.is_synthetic()) counts.synthetic_tokens += tokens;
    if (planned.synthetic_length > 0) counts.pool_tokens += tokens;
    examples.push_back(std::move(example));
  }
  std::ranges::stable_sort(examples, {}, [](const Example& example) { return example.source.target_language; });
  return result;
}

}  // namespace gourmet
