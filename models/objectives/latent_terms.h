#pragma once

#include "models/aids/latent.h"
#include "models/objectives/cross_entropy.h"
#include "models/objectives/micro_batch.h"

namespace gourmet {

/// What AEVNMT's bound has beside -log p(y | x, z), for one sample z of q:  -log p(x | z) + KL(q || N(0, I)).
/// q is q(z | x) or, in co-training, in proportion to q(z | x) q(z | y); a
/// pair then also pays half of JS(q(z | x) || q(z | y)), and the other half when it comes in the other direction.
/// Outside training, z is the mean of q(z | x), and there are no such terms.
class LatentTerms {
 public:
  LatentTerms(const Transformer& model, std::span<const Example> examples, const Objective& objective, Mode mode,
              Staging& staging);

  /// z: [examples, size]. Backward passes end at it.
  Tensor draw();
  /// After those: returns the sum of the terms, and backpropagates them and all that has reached z.
  Tensor finish();

 private:
  const Transformer& model_;
  Objective objective_;
  bool has_terms_;
  std::vector<uint64_t> keys_;
  std::optional<Evidence> evidence_;
  /// The sources, as their own language model reads them, and which example each is.
  std::optional<PackedSources> sources_;
  std::vector<int32_t> order_;
  std::optional<CrossEntropy> cross_entropy_;
  /// Of the pass under way.
  Junction junction_;
  Tensor latent_;
  Tensor divergences_;
};

}  // namespace gourmet
