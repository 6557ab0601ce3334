#pragma once

#include "models/kernels/linear.h"
#include "models/kernels/norm.h"

/// The Transformer's parameters. Their names are part of the checkpoint format.
namespace gourmet {

struct SelfAttention {
  Norm norm;
  Linear projections;
  Linear output;
};

struct SourceAttention {
  Norm norm;
  Linear query;
  /// Keys and values, or with merged attention only keys, since the decoder's own states use `value` too.
  Linear memory;
  Linear value;
  Linear output;
};

struct FeedForward {
  Norm norm;
  Linear expand;
  Linear contract;
};

/// DLCL (Wang et al. 2019): what the next layer reads.
struct LayerMix {
  Norm norm;
  const Parameter* weights = nullptr;
};

/// Parts that a layer does not have are left empty.
struct Layer {
  SelfAttention self_attention;
  SourceAttention source_attention;
  FeedForward feed_forward;
  LayerMix mix;
};

struct Stack {
  const Parameter* embedding = nullptr;
  std::vector<Layer> layers;
  /// Pre-norm only.
  Norm final_norm;
};

struct Layers {
  /// Declares them all in `parameters`.
  Layers(const ModelConfig& config, const Vocabulary& vocabulary, Parameters& parameters);

  Stack encoder;
  /// [languages, width], by the source's language.
  const Parameter* source_factor = nullptr;
  const Parameter* language_maps = nullptr;
  Stack decoder;
  /// A value for each row of the target embedding.
  const Parameter* output_bias = nullptr;
};

}  // namespace gourmet
