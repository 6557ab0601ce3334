#pragma once

#include <map>

#include "models/checks/op_checks.h"
#include "models/objectives/micro_batch.h"

namespace gourmet::testing {

/// The model as a textbook would write it: padded batches, masks, plain ATen in double precision, and autograd. It
/// shares only the parameters' names and values with Gourmet's.
class ReferenceModel {
 public:
  explicit ReferenceModel(const Transformer& model);

  /// [sentences, longest, width] each. `latent` is [sentences, its size].
  struct Pass {
    Tensor encoded;
    Tensor states;
  };
  Pass pass(std::span<const Example> examples, const Tensor& latent = {}) const;
  /// [rows, pieces]; minus infinity for pieces outside the language's vocabulary.
  Tensor predictions(const Tensor& states, Language language) const;
  /// Those of a pass: [sentences, longest target + 1, pieces].
  Tensor log_probabilities(std::span<const Example> examples, const Tensor& latent = {}) const;

  /// Just these rows through one stack, with no source: [rows, width].
  struct Text {
    Tokens tokens;
    Language language;
    bool causal = false;
    /// By default they count from 0.
    std::vector<double> places;
    /// Added to the first row.
    Tensor first;
  };
  Tensor read(const std::string& name, const Text& text) const;
  /// A tag, the pieces, the end of sentence.
  Tokens framed(const Tokens& pieces, Language target) const;
  Tensor linear(const std::string& name, const Tensor& x) const;

  /// The label-smoothed loss of each target token, in order.
  Tensor losses(std::span<const Example> examples, double smoothing) const;
  const Tensor& weight(const std::string& name) const { return weights_.at(name); }

 private:
  struct Padded;
  Tensor stack(const std::string& name, const Padded& input, std::span<const Padded> sources = {}) const;
  Tensor norm(const std::string& owner, const Tensor& x, const Tensor& languages) const;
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
  return MicroBatch::of(model, examples, {smoothing}, mode)->losses().clone();
}

/// The largest relative error of any gradient, where one that the reference has not must be zero.
double gradient_error(const Transformer& model, const ReferenceModel& reference);

}  // namespace gourmet::testing
