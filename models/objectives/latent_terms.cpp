#include "models/objectives/latent_terms.h"

namespace gourmet {

LatentTerms::LatentTerms(const Transformer& model, std::span<const Example> examples, const Objective& objective,
                         Mode mode, Staging& staging)
    : model_(model),
      objective_(objective),
      has_terms_(mode == Mode::training && objective.kind == Objective::Kind::translation) {
  std::vector<const Source*> sentences;
  std::vector<Source> targets;
  for (const auto& [source, target, weight] : examples) {
    sentences.push_back(&source);
    keys_.push_back(source.key);
    if (has_terms_ && objective.infers_from_both)
      targets.push_back({target, 0, RandomKey(source.key).with("target").bits(), source.target_language});
  }
  order_ = order_by_language(sentences);
  for (const Source& target : targets) sentences.push_back(&target);
  evidence_.emplace(model, sentences, mode, staging);
  if (!has_terms_) return;
  FramedSources framed(model);
  Tokens next_tokens;
  for (const int32_t i : order_) {
    const Source& source = examples[i].source;
    framed.add(
        {fitted(model.output().spell(source.tokens, source.language)), source.language, source.key, source.language},
        "source model");
    next_tokens.insert(next_tokens.end(), framed.tokens.begin() + std::ssize(next_tokens) + 1, framed.tokens.end());
    next_tokens.push_back(kNoToken);
  }
  sources_.emplace(framed, mode, staging, Padding(), /*causal=*/true);
  cross_entropy_.emplace(model.output(), sources_->rows, next_tokens, staging);
}

Tensor LatentTerms::draw() {
  junction_ = {};
  const int64_t count = std::ssize(keys_);
  const Gaussians all = evidence_->infer();
  if (!has_terms_) return junction_(all.mean);
  const Gaussians of_source = all.narrow(0, count);
  const Gaussians q = objective_.infers_from_both ? product_of(of_source, all.narrow(count, count)) : of_source;
  divergences_ = q.divergence().clamp_min(objective_.kl.free_bits).sum().mul(objective_.kl.weight);
  if (objective_.infers_from_both)
    divergences_ = divergences_.add(jensen_shannon(of_source, all.narrow(count, count), keys_).sum(), 0.5);
  return latent_ = junction_(q.sample(keys_));
}

Tensor LatentTerms::finish() {
  if (!has_terms_) {
    junction_.resume();
    return at::zeros({}, model_.device());
  }
  const Tensor latent = std::exchange(latent_, {}).index_select(0, upload(order_, model_.device()));
  const LatentLayers& layers = model_.layers().latent;
  const Tensor states = model_.read(layers.source_model, *sources_, Mode::training,
                                    in_first_rows(latent, layers.to_source_model, sources_->rows));
  const auto [losses, d_states] = (*cross_entropy_)(states.detach(), objective_.smoothing, Mode::training);
  backpropagate({states}, {d_states});
  const Tensor divergences = std::exchange(divergences_, {});
  junction_.resume({divergences}, {divergences.new_ones({})});
  return losses.select(1, 0).sum().add(divergences.detach());
}

}  // namespace gourmet
