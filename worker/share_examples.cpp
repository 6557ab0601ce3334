#include "worker/share_examples.h"

#include <algorithm>

#include "common/config.h"
#include "data/noise.h"
#include "worker/aids/annotation.h"
#include "worker/task_examples.h"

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

ShareReader::ShareReader(const Config& config, const Corpus& corpus, const Transformer& model, Teacher& teacher,
                         Aids& aids)
    : config_(config),
      corpus_(corpus),
      model_(model),
      teacher_(teacher),
      aids_(aids),
      sampler_(model, corpus, aids),
      splitter_(model.vocabulary(), config.train().subword_dropout()),
      key_(RandomKey(config.seed()).with("dropout")),
      tasks_(all_tasks(config)) {}

Example ShareReader::pair_of(DealtExample& planned, const Direction& text, RandomKey key) const {
  const TaskConfig& task = tasks_.at(planned.task);
  if (models_text(task)) return text_example(task, text, planned.sentence, planned.language, key.bits());
  const Vocabulary& vocabulary = corpus_.vocabulary();
  Example pair{{text.source_tokens(planned.sentence), text.target(), key.bits(), text.source()},
               text.target_tokens(planned.sentence)};
  auto& [source, target, weight] = pair;
  if (planned.is_turned() && may_be_target(planned.synthetic, source.tokens))
    return {{std::move(target), planned.language, key.bits(), text.target()}, std::move(planned.synthetic)};
  if (planned.is_synthetic()) {
    source.tokens = std::move(planned.synthetic);
    source.language = planned.language;
  } else if (planned.synthesis == Synthesis::source_from_noise) {
    const WordNoise noise{task.shuffle(), task.drop(), task.blank(), task.spans(), task.span_length()};
    source.tokens = noise(target, vocabulary, key.with("noise"));
    source.language = text.target();
  } else if (model_.config().second_source() && !text.is_synthetic()) {
    if (SecondSource* second = aids_.second_source(aids_.way_of(source)))
      source.second = fitted(second->outputs({&source.tokens, 1})[0]);
  }
  // No real source starts with this piece, so it serves as the mark.
  if (task.tag()) source.tokens.insert(source.tokens.begin(), vocabulary.end_of_sentence());
  source.tokens = fitted(std::move(source.tokens));
  return pair;
}

int64_t ShareReader::add(Example example, const TaskConfig& task, RandomKey key, Read& read) {
  example.source.tokens = splitter_(std::move(example.source.tokens), key.with(0), kMostPositions);
  example.target = splitter_(std::move(example.target), key.with(1), kMostPositions);
  if (PieceLexicon* lexicon =
          task.kind() == TaskConfig::KIND_TERMS ? aids_.lexicon(aids_.way_of(example.source)) : nullptr)
    mark_terms(example, *lexicon, task.annotate(), task.swap(), key.with("terms"));
  if (!models_text(task)) aids_.suggest(example.source);
  return read.examples.emplace_back(make_example(model_, std::move(example.source), std::move(example.target)))
      .target_rows();
}

void ShareReader::add(DealtExample& planned, RandomKey key, Read& read, StepSums& counts) {
  const TaskConfig& task = tasks_.at(planned.task);
  const Direction& text = corpus_.training_texts()[planned.direction];
  const int64_t planned_tokens = text.target_length(planned.sentence) + 1;
  if (planned.synthesis == Synthesis::source_by_student) {
    read.to_sample_for.push_back({text.target_tokens(planned.sentence), planned.language, key.bits(), text.target()});
    counts.target_tokens += static_cast<double>(planned_tokens * task.samples());
    counts.synthetic_tokens += static_cast<double>(planned_tokens * task.samples());
    return;
  }
  Example pair = pair_of(planned, text, key);
  const PieceLexicon* lexicon =
      task.kind() == TaskConfig::KIND_LEXICON ? aids_.lexicon(aids_.way_of(pair.source)) : nullptr;
  int64_t tokens = 0;
  if (lexicon == nullptr) {
    tokens = add(std::move(pair), task, key, read);
  } else {
    // The plan knows only the corpus, so entries take the place of a sentence pair, token for token.
    while (tokens < planned_tokens)
      tokens += add(entry_example(*lexicon, pair.source, key.with(tokens)), task, key.with(tokens), read);
  }
  // A turned pair counts as it was planned, so that the totals do not depend on who decoded it.
  const auto counted = static_cast<double>(planned.is_turned() || models_text(task) ? planned_tokens : tokens);
  counts.target_tokens += counted;
  if (planned.is_synthetic() || text.is_synthetic()) counts.synthetic_tokens += counted;
  if (planned.synthetic_length > 0) counts.pool_tokens += counted;
}

ShareExamples ShareReader::read(std::span<DealtExample> share, int64_t step, StagePosition position,
                                int64_t batch_tokens) {
  teacher_.complete(share);
  ShareExamples result;
  std::map<int, Read> by_task;
  for (DealtExample& planned : share)
    add(planned, key_.with(step).with(planned.index), by_task[planned.task], result.counts);

  for (auto& [task, read] : by_task) {
    const Objective objective = objective_of(tasks_[task], config_, position, aids_.language_model());
    if (!read.to_sample_for.empty()) {
      auto [forward, backward] = sampler_.sample(read.to_sample_for, tasks_[task], objective, batch_tokens);
      read.examples = std::move(forward);
      const Objective reinforce{.kind = Objective::Kind::reinforce, .language_model = objective.language_model};
      if (tasks_[task].reinforce() > 0) std::ranges::move(backward, std::back_inserter(result.groups[reinforce]));
    }
    for (const Example& example : read.examples)
      result.counts.source_tokens += static_cast<double>(example.source_rows());
    std::ranges::move(read.examples, std::back_inserter(result.groups[objective]));
  }
  for (auto& [objective, examples] : result.groups)
    std::ranges::stable_sort(examples, {}, [](const Example& example) { return example.source.target_language; });
  return result;
}

}  // namespace gourmet
