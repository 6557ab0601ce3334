#pragma once

#include <map>

#include "models/checks/op_checks.h"
#include "models/objectives/translation.h"

namespace gourmet::testing {

/// The model as a textbook would write it: padded batches, masks, plain ATen in double precision, and autograd. It
/// shares only the parameters' names and values with Gourmet's.
class ReferenceModel {
 public:
  explicit ReferenceModel(const Transformer& model);

  /// [sentences, longest target + 1, pieces]; minus infinity for pieces outside the language's vocabulary.
  Tensor log_probabilities(std::span<const Example> examples) const;
  /// The label-smoothed loss of each target token, in order.
  Tensor losses(std::span<const Example> examples, double smoothing) const;
  const Tensor& weight(const std::string& name) const { return weights_.at(name); }

 private:
  struct Padded;
  Tensor stack(const std::string& name, int depth, const Padded& input, const Padded* source,
               const Tensor& memory) const;
  Tensor norm(const std::string& owner, const Tensor& x, const Tensor& languages) const;
  Tensor linear(const std::string& name, const Tensor& x) const;
  Tensor attention(const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& visible) const;

  const Transformer& model_;
  std::map<std::string, Tensor> weights_;
};

/// A toy-corpus model with every parameter random, so that no zero or one hides a mistake.
std::unique_ptr<Transformer> random_model(const std::vector<std::string>& overrides, const Compute& compute = {});

/// Sentences of 1 to 19 pieces in three target languages.
std::vector<Example> random_examples(const Transformer& model, int count, uint64_t seed = 1);

inline Tensor translation_loss(const Transformer& model, std::span<const Example> examples, double smoothing,
                               Mode mode) {
  return TranslationBatch(model, examples, smoothing, mode).losses().clone();
}

}  // namespace gourmet::testing
