#include "worker/validator.h"

#include "common/log.h"
#include "coordinator/task.h"

namespace gourmet {

Validator::Validator(const World& world, const Config& config, const Corpus& corpus, const Transformer& model)
    : world_(world),
      config_(config.validation()),
      corpus_(corpus),
      model_(model),
      assessment_(corpus, model.vocabulary()) {}

void Validator::follow(const StageConfig& stage) {
  const std::vector<Task> tasks = tasks_of(stage, corpus_);
  std::vector<Direction> directions = corpus_.directions(Split::dev);
  const auto is_trained = [&](const Direction& way) { return any_covers(tasks, way.source(), way.target()); };
  if (std::ranges::any_of(directions, is_trained)) std::erase_if(directions, std::not_fn(is_trained));
  const int64_t share = (model_.device().is_cpu() ? 1200 : 40000) / std::max<int64_t>(std::ssize(directions), 1);
  assessment_.choose(directions, config_.has_sentences() ? config_.sentences() : std::max<int64_t>(share, 10));
}

Report Validator::validate(int64_t step, int64_t micro_batch_tokens, BestValidation& best) {
  const Hypotheses own = assessment_.translate(model_, {.width = 1}, micro_batch_tokens, world_.rank(), world_.size());
  std::vector<Hypotheses> parts;
  for (const std::string& bytes : world_.gather(own.SerializeAsString())) parts.emplace_back().ParseFromString(bytes);

  Report report;
  if (world_.leads()) {
    report = assessment_.score(parts);
    const Scores mean = *report.mean(Report::Group::all);
    const bool improved =
        best.step() == 0 ||
        (config_.metric() == ValidationConfig::METRIC_LOSS ? mean.loss < best.loss() : mean.bleu > best.bleu());
    best.set_validations_since(improved ? 0 : best.validations_since() + 1);
    if (improved) {
      best.set_step(step);
      best.set_loss(mean.loss);
      best.set_bleu(mean.bleu);
    }
    log::info("step {}: dev loss {:.3f}, BLEU {:.2f}, {:.1f}% on target, over {} directions{}", step, mean.loss,
              mean.bleu, mean.on_target, report.directions.size(), improved ? " (the stage's best)" : "");
  }
  best.ParseFromString(world_.broadcast(best.SerializeAsString()));
  return report;
}

}  // namespace gourmet
