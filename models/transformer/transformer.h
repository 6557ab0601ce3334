#pragma once

#include "models/kernels/attention.h"
#include "models/kernels/embedding.h"
#include "models/transformer/layers.h"
#include "models/transformer/output_layer.h"

namespace gourmet {

/// The most pieces that a model reads or writes in one sentence.
inline constexpr int kMostPositions = 2048;

/// Cut to that.
inline Tokens fitted(Tokens tokens) {
  tokens.resize(std::min<size_t>(tokens.size(), kMostPositions));
  return tokens;
}

/// A sentence to encode, without its tag and end of sentence.
struct Source {
  Tokens tokens;
  Language target_language;
  /// Keys the example's dropout, or a sampled translation.
  uint64_t key = 0;
  /// Its own, where the model needs that.
  Language language = 0;

  /// As the encoder reads it, with its tag and end of sentence.
  int64_t rows(const Vocabulary& vocabulary) const {
    return std::ssize(tokens) + (vocabulary.source_tag(language, target_language) == kNoToken ? 1 : 2);
  }
};

enum class Mode { training, inference };

class Transformer;

/// Sources as the encoder reads them: a tag, the pieces, the end of sentence.
struct PackedSources {
  PackedSources(const Transformer& model, std::span<const Source* const> sources, Mode mode, Staging& staging,
                Padding padding = {});
  PackedSources(const PackedSources&) = delete;
  PackedSources& operator=(const PackedSources&) = delete;

  Rows rows;
  TokenInput input;
  /// Each row's source language, for a model with a source factor.
  std::optional<TokenInput> factors;
  AttentionPattern pattern;
  LanguageBlocks by_language;
};

/// How a decoder layer sees earlier positions and the source: whole sentences in training, a cache in decoding.
class DecoderContext {
 public:
  virtual ~DecoderContext() = default;
  /// projections: [rows, 3 * width]
  virtual Tensor attend_to_history(int layer, const Tensor& projections, Dropout dropout) = 0;
  virtual Tensor mean_of_history(int layer, const Tensor& values) = 0;
  virtual Tensor attend_to_source(int layer, const Tensor& queries, Dropout dropout) = 0;
};

/// The language-aware Transformer of Zhang et al. (2020), on packed rows. It serves training, validation and decoding.
class Transformer {
 public:
  /// The parameters start at zero: initialise or load them.
  Transformer(const ModelConfig& config, Vocabulary vocabulary, const Compute& compute);

  const ModelConfig& config() const { return config_; }
  const Vocabulary& vocabulary() const { return vocabulary_; }
  at::Device device() const { return parameters_.compute().device; }
  Parameters& parameters() { return parameters_; }
  const Parameters& parameters() const { return parameters_; }
  const Layers& layers() const { return layers_; }
  const Tensor& sinusoids() const { return sinusoids_; }
  const OutputLayer& output() const { return output_; }
  bool needs_source_language() const { return config_.source_factor() || vocabulary_.needs_source_language(); }
  /// The best that the device can do, for work that `repeats` often enough to repay making a graph or does not.
  Layout layout(bool repeats) const;

  /// Whether training keeps only each layer's input, and computes the layer again in the backward pass.
  bool recomputes() const { return recomputes_; }
  void set_recomputes(bool on) { recomputes_ = on; }

  /// What the decoder attends to: [source tokens, width].
  Tensor encode(const PackedSources& sources, Mode mode) const;
  /// One decoder layer's keys and values for that: [source tokens, 2 * width].
  Tensor source_keys_values(int layer, const Tensor& encoded, const Rows& rows) const;
  /// The states that predict each row's next token: [rows, width].
  Tensor decode(const TokenInput& previous_tokens, const Rows& rows, DecoderContext& context, Mode mode) const;

 private:
  ModelConfig config_;
  Vocabulary vocabulary_;
  Parameters parameters_;
  Layers layers_;
  OutputLayer output_;
  Tensor sinusoids_;
  /// Zeros, for the source factor.
  Tensor no_positions_;
  bool recomputes_ = false;
};

}  // namespace gourmet
