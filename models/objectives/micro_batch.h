#pragma once

#include "models/aids/language_model.h"

namespace gourmet {

/// A sentence pair. The target has no end of sentence, and is spelt as the model's output layer wants it. Text for the
/// encoder alone has no target, and text for the decoder no source.
struct Example {
  Source source;
  Tokens target;
  /// Of its gradient, under Objective::Kind::reinforce.
  float weight = 1;

  /// The rows that it counts for. An imported model may have one fewer for a source, or one more for a target.
  int64_t source_rows() const { return std::ssize(source.tokens) + 2 + std::ssize(source.second); }
  int64_t target_rows() const { return std::ssize(target) + 1; }
};

Example make_example(const Transformer& model, Source source, Tokens target);

/// weight * max(KL, free_bits), for each sentence.
struct KlTerm {
  double weight = 1;
  double free_bits = 0;

  auto operator<=>(const KlTerm&) const = default;
};

/// How examples are scored.
struct Objective {
  enum class Kind {
    translation,
    /// Only the gradient of each example's weight times minus its log-probability: no loss, and no tokens to count.
    reinforce,
    encoder_text,
    decoder_text
  };

  double smoothing = 0;
  Kind kind = Kind::translation;
  /// For text: the share of the pieces that are asked for, or 0 to predict each next piece.
  double mask = 0;
  /// For the prior, and for a model with fusion.
  const LanguageModel* language_model = nullptr;
  /// Baziotis et al. (2020): prior * temperature^2 * KL(softmax(v / temperature) || softmax(u / temperature)), for the
  /// language model's logits v and the model's u.
  double prior = 0;
  double temperature = 1;
  /// For a model with a latent vector.
  KlTerm kl;
  bool infers_from_both = false;

  auto operator<=>(const Objective&) const = default;
};

/// Examples laid out on the host. Making one reads no weights. For training, they must be grouped by target language.
/// They must outlive it.
class MicroBatch {
 public:
  static std::unique_ptr<MicroBatch> of(const Transformer& model, std::span<const Example> examples,
                                        const Objective& objective, Mode mode);
  MicroBatch(const MicroBatch&) = delete;
  MicroBatch& operator=(const MicroBatch&) = delete;
  virtual ~MicroBatch() = default;

  /// [rows, 2] in fp32: all that is minimised, and the plain cross-entropy. A row that predicts nothing has zeros, and
  /// terms of whole sentences are in the first row.
  /// In training it also adds the gradient of the first column's sum to the parameters' gradients: the caller divides
  /// once, by the count over all ranks. A GPU replays a plain batch as a graph, whose result lasts until the next runs.
  Tensor losses() { return run(false); }
  /// The same with no graph.
  Tensor losses_eagerly() { return run(true); }

  /// Whether it is one pass of fused ops, in which a gradient is complete as soon as it is reported.
  bool is_plain() const { return plain_; }
  int64_t scored_tokens() const { return scored_tokens_; }
  /// Where each example's rows start, and the last one's end.
  const std::vector<int32_t>& offsets() const { return offsets_; }

 protected:
  MicroBatch(const Transformer& model, Mode mode, bool plain);
  /// Ends the layout.
  void seal(const Rows& rows, size_t examples, int64_t scored_tokens);
  virtual Tensor forward_and_backward() = 0;

  const Transformer& model_;
  Mode mode_;
  Staging staging_;

 private:
  Tensor run(bool eagerly);

  bool plain_;
  int64_t scored_tokens_ = 0;
  std::vector<int32_t> offsets_;
};

/// Cuts examples into the fewest runs of about equal size, each of about `tokens` rows at most.
std::vector<std::span<const Example>> micro_batches(std::span<const Example> examples, int64_t tokens);

struct SentenceLosses {
  /// Minus the log-probability of all that each example predicts.
  std::vector<double> sums;
  int64_t tokens = 0;
};
SentenceLosses sentence_losses(const Transformer& model, std::span<const Example> examples, int64_t batch_tokens,
                               const Objective& objective = {});

}  // namespace gourmet
