#include "models/objectives/translation.h"

namespace gourmet {
namespace {

/// Both sides get the same filler sentences, about as long as real ones.
std::array<Padding, 2> padding_for(int64_t sources, int64_t targets, Staging& staging) {
  // A batch grows by under 1% on average, and a run meets few sizes.
  constexpr int kSizesPerDoubling = 64;
  constexpr int64_t kFillerLength = 16;
  sources = staging.room(sources, kSizesPerDoubling) - sources;
  targets = staging.room(targets, kSizesPerDoubling) - targets;
  const int64_t sentences = (std::max(sources, targets) + kFillerLength - 1) / kFillerLength;
  return {{{sources, sentences}, {targets, sentences}}};
}

}  // namespace

TranslationBatch::TranslationBatch(const Transformer& model, std::span<const Example> examples,
                                   const Objective& objective, Mode mode)
    : MicroBatch(
          model, mode,
          !LogitTerms::are_needed(model, objective) && model.config().latent() == 0 && !model.config().second_source()),
      objective_(objective) {
  std::vector<const Source*> sources;
  FramedTargets targets(model);
  int64_t source_rows = 0;
  int64_t scored_tokens = 0;
  for (const Example& example : examples) {
    source_rows += sources.emplace_back(&example.source)->rows(model.vocabulary());
    scored_tokens += example.target_rows();
    targets.add(example.target, example.source.target_language, example.source.key);
  }
  const std::array<Padding, 2> padding = padding_for(source_rows, std::ssize(targets.inputs), staging_);
  sources_.emplace(model, sources, mode, staging_, padding[0]);
  const Rows& rows = targets_.emplace(targets, &*sources_, mode, staging_, padding[1]).rows();
  targets.references.resize(rows.count(), kNoToken);
  if (LogitTerms::are_needed(model, objective)) logit_terms_.emplace(examples, targets, objective, mode, staging_);
  if (model.config().latent() > 0) latent_terms_.emplace(model, examples, objective, mode, staging_);
  cross_entropy_.emplace(model.output(), rows, targets.references, staging_, /*by_language=*/logit_terms_.has_value());
  staging_.depend_on(std::bit_cast<int64_t>(objective.smoothing));
  seal(rows, examples.size(), objective.kind == Objective::Kind::reinforce ? 0 : scored_tokens);
}

Tensor TranslationBatch::forward_and_backward() {
  const Tensor latent = latent_terms_ ? latent_terms_->draw() : Tensor();
  Tensors encoded = sources_->encode(latent);
  // Each recomputed decoder layer has a backward pass of its own, which must not go on into the encoder.
  Junction encoders;
  if (model_.recomputes()) std::ranges::transform(encoded, encoded.begin(), std::ref(encoders));
  const Tensor states =
      targets_->decode(encoded, in_first_rows(latent, model_.layers().latent.to_decoder, targets_->rows()));

  Junction output;
  const Rescoring rescoring =
      logit_terms_ ? logit_terms_->read(encoded[0], sources_->rows(), states, output) : Rescoring();
  const auto [losses, d_states] = (*cross_entropy_)(states.detach(), objective_.smoothing, mode_, rescoring);
  output.resume({states}, {d_states});
  encoders.resume();
  if (latent_terms_) losses[0][0].add_(latent_terms_->finish());
  return objective_.kind == Objective::Kind::reinforce ? losses.zero_() : losses;
}

}  // namespace gourmet
