#include "worker/task_examples.h"

#include "common/config.h"

namespace gourmet {

Objective objective_of(const TaskConfig& task, const Config& config, StagePosition position,
                       const LanguageModel* language_model) {
  const StageConfig& stage = config.stages(position.stage);
  Objective objective{.smoothing = config.train().label_smoothing()};
  if (models_text(task)) {
    objective.kind =
        task.stack() == TaskConfig::STACK_ENCODER ? Objective::Kind::encoder_text : Objective::Kind::decoder_text;
    objective.mask = task.mask();
    return objective;
  }
  objective.language_model = language_model;
  objective.prior = task.prior();
  if (task.prior() > 0) objective.temperature = task.prior_temperature();
  const double warmup = std::max(stage.kl_warmup(), 1);
  objective.kl = {std::min(static_cast<double>(position.stage_step) / warmup, 1.0), stage.free_bits()};
  objective.infers_from_both = stage.posterior() == StageConfig::POSTERIOR_BOTH;
  return objective;
}

Example text_example(const TaskConfig& task, const Direction& text, int64_t sentence, Language read_for, uint64_t key) {
  Tokens tokens = text.target_tokens(sentence);
  if (task.pairs()) return {{text.source_tokens(sentence), text.target(), key, text.source()}, std::move(tokens)};
  if (task.stack() == TaskConfig::STACK_DECODER) return {{{}, text.target(), key, text.target()}, std::move(tokens)};
  return {{std::move(tokens), read_for, key, text.target()}};
}

}  // namespace gourmet
