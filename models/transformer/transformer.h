#pragma once

#include "models/transformer/layers.h"
#include "models/transformer/output_layer.h"
#include "models/transformer/packed_sources.h"

namespace gourmet {

/// How a decoder layer sees earlier positions and the source: whole sentences in training, a cache in decoding.
class DecoderContext {
 public:
  virtual ~DecoderContext() = default;
  /// projections: [rows, 3 * width]
  virtual Tensor attend_to_history(int layer, const Tensor& projections, Dropout dropout) = 0;
  virtual Tensor mean_of_history(int layer, const Tensor& values) = 0;
  /// None for a language model.
  virtual int encoders() const = 0;
  virtual Tensor attend_to_source(int encoder, int layer, const Tensor& queries, Dropout dropout) = 0;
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
  bool needs_source_language() const {
    return config_.source_factor() || config_.latent() > 0 || vocabulary_.needs_source_language();
  }
  /// The best that the device can do, for work that `repeats` often enough to repay making a graph or does not.
  Layout layout(bool repeats) const;

  /// Whether training keeps only each layer's input, and computes the layer again in the backward pass.
  bool recomputes() const { return recomputes_; }
  void set_recomputes(bool on) { recomputes_ = on; }

  /// The last states of any of its encoders: [source tokens, width]. Here and below, `extra` is added to the
  /// embeddings.
  Tensor read(const Stack& encoder, const PackedSources& sources, Mode mode, const Tensor& extra = {}) const;
  /// Those of the first encoder, as the decoder attends to them.
  Tensor encode(const PackedSources& sources, Mode mode, const Tensor& extra = {}) const;
  /// One decoder layer's keys and values for an encoder's states: [source tokens, 2 * width].
  Tensor source_keys_values(int encoder, int layer, const Tensor& encoded, const Rows& rows) const;
  /// The states that predict each row's next token: [rows, width].
  Tensor decode(const TokenInput& previous_tokens, const Rows& rows, DecoderContext& context, Mode mode,
                const Tensor& extra = {}) const;

 private:
  ModelConfig config_;
  Vocabulary vocabulary_;
  Parameters parameters_;
  Layers layers_;
  OutputLayer output_;
  Tensor sinusoids_;
  /// Zeros, for factors.
  Tensor no_positions_;
  bool recomputes_ = false;
};

}  // namespace gourmet
