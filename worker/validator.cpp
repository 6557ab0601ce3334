#include "worker/validator.h"

#include "common/log.h"

namespace gourmet {
namespace {

int64_t sentences_per_direction(const Config& config, const Corpus& corpus, at::Device device) {
  if (config.validation().has_sentences()) return config.validation().sentences();
  const int64_t directions = std::max<int64_t>(std::ssize(corpus.directions(Split::dev)), 1);
  return std::max<int64_t>((device.is_cpu() ? 1200 : 40000) / directions, 10);
}

}  // namespace

Validator::Validator(const World& world, const Config& config, const Corpus& corpus, const Transformer& model)
    : world_(world),
      config_(config.validation()),
      model_(model),
      assessment_(corpus, Split::dev, model.vocabulary(), sentences_per_direction(config, corpus, model.device())) {}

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
