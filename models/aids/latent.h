#pragma once

#include "common/random.h"
#include "models/transformer/transformer.h"

namespace gourmet {

/// A Gaussian with no correlations for each sentence: [sentences, size] in fp32. Results are by sentence too.
struct Gaussians {
  Tensor mean;
  Tensor deviation;

  Gaussians narrow(int64_t first, int64_t count) const {
    return {mean.narrow(0, first, count), deviation.narrow(0, first, count)};
  }
  /// mean + deviation * noise, with each sentence's noise drawn from its key.
  Tensor sample(std::span<const uint64_t> keys, std::string_view purpose = "latent") const;
  /// KL(this || N(0, I))
  Tensor divergence() const;
};

/// In proportion to the product of their densities.
Gaussians product_of(const Gaussians& a, const Gaussians& b);

/// (KL(a || m) + KL(b || m)) / 2 with m = (a + b) / 2, estimated from one sample of each.
Tensor jensen_shannon(const Gaussians& a, const Gaussians& b, std::span<const uint64_t> keys);

/// Sentences to infer latent vectors from, each under the tag and norms of its own `language`.
class Evidence {
 public:
  Evidence(const Transformer& model, std::span<const Source* const> sentences, Mode mode, Staging& staging);

  /// q(z | sentence), in the order given.
  Gaussians infer() const;

 private:
  const Transformer& model_;
  Mode mode_;
  std::optional<PackedSources> packed_;
  std::vector<int32_t> first_rows_;
};

/// The places of sentences, sorted by their own language, as a backward pass wants them.
std::vector<int32_t> order_by_language(std::span<const Source* const> sentences);

}  // namespace gourmet
