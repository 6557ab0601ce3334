#include "worker/validator.h"

#include <numeric>

#include "common/config.h"
#include "common/log.h"
#include "common/messages.h"
#include "coordinator/task.h"
#include "worker/task_examples.h"

namespace gourmet {

Validator::Validator(const World& world, const Config& config, const Corpus& corpus, const Transformer& model,
                     Aids& aids)
    : world_(world),
      config_(config),
      corpus_(corpus),
      model_(model),
      aids_(aids),
      assessment_(corpus, model.vocabulary()) {}

void Validator::follow(const StageConfig& stage) {
  const std::vector<Task> tasks = tasks_of(stage, corpus_);
  text_task_ = std::ranges::all_of(stage.tasks(), models_text) ? &stage.tasks(0) : nullptr;
  // Text is a direction's target side, which an encoder reads as if to translate it back.
  const bool is_read =
      text_task_ != nullptr && text_task_->stack() == TaskConfig::STACK_ENCODER && !text_task_->pairs();
  const auto is_trained = [&](const Direction& way) {
    if (text_task_ == nullptr) return any_covers(tasks, way.source(), way.target());
    return is_read ? tasks[0].allows(way.target(), way.source()) : tasks[0].allows(way.source(), way.target());
  };
  directions_ = corpus_.directions(Split::dev);
  if (std::ranges::any_of(directions_, is_trained)) std::erase_if(directions_, std::not_fn(is_trained));
  const int64_t share = (model_.device().is_cpu() ? 1200 : 40000) / std::max<int64_t>(std::ssize(directions_), 1);
  sentences_ = config_.validation().has_sentences() ? config_.validation().sentences() : std::max<int64_t>(share, 10);
  assessment_.choose(directions_, sentences_);
}

Report Validator::score_translations(int64_t micro_batch_tokens) {
  const Hypotheses own =
      assessment_.translate(model_, aids_, {.width = 1}, micro_batch_tokens, world_.rank(), world_.size());
  std::vector<Hypotheses> parts;
  for (const std::string& bytes : world_.gather(own.SerializeAsString())) parts.push_back(parsed<Hypotheses>(bytes));
  return world_.leads() ? assessment_.score(parts) : Report();
}

Report Validator::score_text(int64_t micro_batch_tokens) const {
  const Objective objective = objective_of(*text_task_, config_, {}, nullptr);
  const std::vector<std::string>& codes = corpus_.vocabulary().languages();
  Report report;
  for (const Direction& text : directions_) {
    DirectionScores& scores = report.directions.emplace_back();
    scores.source = codes[text.source()];
    scores.target = codes[text.target()];
    scores.supervised = true;
    scores.sentences = std::min(sentences_, text.size());
    std::vector<Example> examples;
    for (int64_t i = world_.rank(); i < scores.sentences; i += world_.size()) {
      Example example = text_example(*text_task_, text, i, text.source(), i);
      examples.push_back(make_example(model_, std::move(example.source), std::move(example.target)));
    }
    const auto [sums, tokens] = sentence_losses(model_, examples, micro_batch_tokens, objective);
    std::array totals{std::reduce(sums.begin(), sums.end()), static_cast<double>(tokens)};
    world_.sum(totals);
    scores.loss = totals[0] / totals[1];
  }
  return report;
}

Report Validator::validate(int64_t step, int64_t micro_batch_tokens, BestValidation& best) {
  Report report = text_task_ != nullptr ? score_text(micro_batch_tokens) : score_translations(micro_batch_tokens);
  if (world_.leads()) {
    const Scores mean = *report.mean(Report::Group::all);
    const bool by_loss = text_task_ != nullptr || config_.validation().metric() == ValidationConfig::METRIC_LOSS;
    const bool improved = best.step() == 0 || (by_loss ? mean.loss < best.loss() : mean.bleu > best.bleu());
    best.set_validations_since(improved ? 0 : best.validations_since() + 1);
    if (improved) {
      best.set_step(step);
      best.set_loss(mean.loss);
      best.set_bleu(mean.bleu);
    }
    const std::string scores =
        text_task_ != nullptr ? "" : fmt::format(", BLEU {:.2f}, {:.1f}% on target", mean.bleu, mean.on_target);
    log::info("step {}: dev loss {:.3f}{}, over {} directions{}", step, mean.loss, scores, report.directions.size(),
              improved ? " (the stage's best)" : "");
  }
  best = parsed<BestValidation>(world_.broadcast(best.SerializeAsString()));
  return report;
}

}  // namespace gourmet
