#include "models/objectives/logit_terms.h"

namespace gourmet {
namespace {

bool reads_language_model(const Transformer& model, const Objective& objective) {
  return objective.language_model != nullptr && (objective.prior > 0 || model.config().fusion());
}

Tensor prior_loss(const Tensor& logits, const Tensor& prior_logits, const Objective& objective) {
  const double temperature = objective.temperature;
  const Tensor wanted = prior_logits.div(temperature).log_softmax(1);
  const Tensor divergence = wanted.sub(logits.div(temperature).log_softmax(1)).mul(wanted.exp()).sum(1);
  return divergence.mul(objective.prior * temperature * temperature);
}

}  // namespace

bool LogitTerms::are_needed(const Transformer& model, const Objective& objective) {
  return reads_language_model(model, objective) || model.config().lexicon() != ModelConfig::LEXICON_NONE ||
         objective.kind == Objective::Kind::reinforce;
}

LogitTerms::LogitTerms(std::span<const Example> examples, const FramedTargets& targets, const Objective& objective,
                       Mode mode, Staging& staging)
    : objective_(objective),
      fuses_(targets.model.config().fusion()),
      teaches_memory_(mode == Mode::training && objective.kind == Objective::Kind::translation),
      references_(targets.references) {
  if (targets.model.config().lexicon() != ModelConfig::LEXICON_NONE) {
    std::vector<const Source*> sources;
    for (const Example& example : examples) sources.push_back(&example.source);
    lexicon_.emplace(targets.model, sources);
  }
  for (int i = 0; i < std::ssize(examples); ++i) {
    LexiconGuide::Progress progress = lexicon_ ? lexicon_->start(i) : LexiconGuide::Progress();
    for (const Token reference : std::span(references_).subspan(weights_.size(), targets.sentences[i].length)) {
      weights_.push_back(reference == kNoToken ? 0 : examples[i].weight);
      if (!lexicon_) continue;
      progress_.push_back(progress);
      lexicon_->advance(progress, reference);
    }
  }
  if (!reads_language_model(targets.model, objective)) return;
  FramedTargets framed(objective.language_model->model());
  for (const Example& example : examples)
    framed.add(example.target, objective.language_model->own(example.source.target_language), 0);
  targets_.emplace(framed, nullptr, Mode::inference, staging);
}

Rescoring LogitTerms::read(const Tensor& encoded, const Rows& source_rows, const Tensor& states, Junction& junction) {
  Tensor prior_states;
  if (targets_) {
    const at::NoGradGuard no_gradients;
    prior_states = targets_->decode();
  }
  if (lexicon_) lexicon_->read(encoded, source_rows.sentence_offsets, junction);
  const auto change = [this, prior_states, own_states = junction(states)](const Tensor& logits,
                                                                          const LanguageSegment& rows) {
    const auto [language, begin, size] = rows;
    ChangedLogits result{logits};
    if (lexicon_) {
      result = lexicon_->apply(logits, own_states.narrow(0, begin, size), std::span(progress_).subspan(begin, size),
                               std::span(references_).subspan(begin, teaches_memory_ ? size : 0));
    }
    if (!targets_) return result;
    const Tensor prior = objective_.language_model->logits(prior_states.narrow(0, begin, size), language);
    if (fuses_) result.logits = result.logits.add(prior);
    if (objective_.prior == 0) return result;
    const Tensor penalty = prior_loss(result.logits, prior, objective_);
    result.penalty = result.penalty.defined() ? result.penalty.add(penalty) : penalty;
    return result;
  };
  return {change, upload(weights_, states.device())};
}

}  // namespace gourmet
