#pragma once

#include "models/objectives/latent_terms.h"
#include "models/objectives/logit_terms.h"

namespace gourmet {

/// A row for each token of the targets, end of sentence included.
class TranslationBatch final : public MicroBatch {
 public:
  TranslationBatch(const Transformer& model, std::span<const Example> examples, const Objective& objective, Mode mode);

 private:
  Tensor forward_and_backward() override;

  Objective objective_;
  std::optional<EncoderInputs> sources_;
  std::optional<PackedTargets> targets_;
  std::optional<CrossEntropy> cross_entropy_;
  std::optional<LogitTerms> logit_terms_;
  std::optional<LatentTerms> latent_terms_;
};

}  // namespace gourmet
