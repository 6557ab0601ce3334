#pragma once

#include "models/transformer/transformer.h"

namespace gourmet {

/// A sentence pair. The target has no end of sentence, and is spelt as the model's output layer wants it.
struct Example {
  Source source;
  Tokens target;

  /// The rows that it counts for. An imported model may have one fewer for a source, or one more for a target.
  int64_t source_rows() const { return std::ssize(source.tokens) + 2; }
  int64_t target_rows() const { return std::ssize(target) + 1; }
};

Example make_example(const Transformer& model, Source source, Tokens target);

/// Cuts examples into the fewest runs of about equal size, each of about `tokens` rows at most.
std::vector<std::span<const Example>> micro_batches(std::span<const Example> examples, int64_t tokens);

/// Minus the log-probability of each target, with its end of sentence.
std::vector<double> sentence_losses(const Transformer& model, std::span<const Example> examples, int64_t batch_tokens);

/// A micro-batch, laid out on the host. Making one reads no weights. For training, examples must be grouped by target
/// language.
class TranslationBatch {
 public:
  TranslationBatch(const Transformer& model, std::span<const Example> examples, double smoothing, Mode mode);
  TranslationBatch(TranslationBatch&&) noexcept;
  TranslationBatch& operator=(TranslationBatch&&) noexcept;
  ~TranslationBatch();

  /// The loss of each target token, end of sentence included: [tokens, 2] in fp32, label-smoothed and plain.
  /// A token that the decoder is given, after its start, has a row of zeros.
  /// In training it also adds the gradient of the smoothed losses' sum to the parameters' gradients: the caller divides
  /// once, by the count over all ranks. A GPU replays that as a graph, whose result lasts until the next one runs.
  Tensor losses();
  /// The same with no graph.
  Tensor losses_eagerly();

 private:
  class Packed;
  std::unique_ptr<Packed> packed_;
};

}  // namespace gourmet
