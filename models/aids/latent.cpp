#include "models/aids/latent.h"

#include <ATen/ops/softplus.h>

#include <numbers>
#include <numeric>

namespace gourmet {
namespace {

/// Less its constant.
Tensor log_density(const Gaussians& gaussians, const Tensor& z) {
  return z.sub(gaussians.mean).div(gaussians.deviation).square().mul(-0.5).sub(gaussians.deviation.log()).sum(1);
}

}  // namespace

// Box and Muller's transform.
Tensor Gaussians::sample(std::span<const uint64_t> keys, std::string_view purpose) const {
  std::vector<float> noise;
  for (const uint64_t bits : keys) {
    const RandomKey key = RandomKey(bits).with(purpose);
    for (int64_t i = 0; i < mean.size(1); ++i) {
      noise.push_back(static_cast<float>(std::sqrt(-2 * std::log(1 - key.with(2 * i).uniform())) *
                                         std::cos(2 * std::numbers::pi * key.with(2 * i + 1).uniform())));
    }
  }
  return mean.addcmul(deviation, upload(noise, mean.device()).view_as(mean));
}

Tensor Gaussians::divergence() const {
  return mean.square().add(deviation.square()).sub(1).mul(0.5).sub(deviation.log()).sum(1);
}

Gaussians product_of(const Gaussians& a, const Gaussians& b) {
  const Tensor first = a.deviation.pow(-2);
  const Tensor second = b.deviation.pow(-2);
  const Tensor precision = first.add(second);
  return {a.mean.mul(first).addcmul(b.mean, second).div(precision), precision.rsqrt()};
}

Tensor jensen_shannon(const Gaussians& a, const Gaussians& b, std::span<const uint64_t> keys) {
  // log(own / m) = log 2 - log(1 + other / own)
  const auto half = [&](const Gaussians& own, const Gaussians& other, std::string_view purpose) {
    const Tensor z = own.sample(keys, purpose);
    return at::softplus(log_density(other, z).sub(log_density(own, z))).neg().add(std::numbers::ln2).mul(0.5);
  };
  return half(a, b, "first").add(half(b, a, "second"));
}

std::vector<int32_t> order_by_language(std::span<const Source* const> sentences) {
  std::vector<int32_t> order(sentences.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int32_t i) { return sentences[i]->language; });
  return order;
}

Evidence::Evidence(const Transformer& model, std::span<const Source* const> sentences, Mode mode, Staging& staging)
    : model_(model), mode_(mode), first_rows_(sentences.size()) {
  FramedSources framed(model);
  for (const int32_t i : order_by_language(sentences)) {
    const Source& sentence = *sentences[i];
    first_rows_[i] = static_cast<int32_t>(framed.tokens.size());
    framed.add({sentence.tokens, sentence.language, sentence.key, sentence.language}, "evidence");
  }
  packed_.emplace(framed, mode, staging);
}

Gaussians Evidence::infer() const {
  // Keeps the logarithm finite.
  constexpr double kLeastDeviation = 1e-4;
  const LatentLayers& layers = model_.layers().latent;
  const Tensor states =
      model_.read(layers.encoder, *packed_, mode_).index_select(0, upload(first_rows_, model_.device()));
  const auto through = [&](const std::array<Linear, 2>& network) {
    return plain_linear(plain_linear(states, network[0]).relu(), network[1]);
  };
  return {through(layers.mean), at::softplus(through(layers.deviation)).add(kLeastDeviation)};
}

}  // namespace gourmet
