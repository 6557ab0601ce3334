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
  /// One for each encoder, in series.
  std::vector<SourceAttention> source_attention;
  FeedForward feed_forward;
  LayerMix mix;
};

struct Stack {
  const Parameter* embedding = nullptr;
  std::vector<Layer> layers;
  /// Pre-norm only.
  Norm final_norm;
};

/// AEVNMT (Eikema and Aziz 2019): what infers a sentence's latent vector, and what brings that to each stack.
struct LatentLayers {
  Stack encoder;
  std::array<Linear, 2> mean;
  std::array<Linear, 2> deviation;
  /// A causal stack, for p(source | latent vector).
  Stack source_model;
  Linear to_encoder;
  Linear to_decoder;
  Linear to_source_model;
};

/// One head of attention over a source or, for a memory, over its entries in a lexicon.
struct LexiconLayers {
  static constexpr int kKeyWidth = 64;
  /// A memory's query has so many more numbers, which weigh what else is known of an entry.
  static constexpr int kMoreNumbers = 6;

  Linear query;
  Linear key;
  /// Memory only: from the pieces of an entry's translation.
  Linear entry;
};

struct Layers {
  /// Declares them all in `parameters`.
  Layers(const ModelConfig& config, const Vocabulary& vocabulary, Parameters& parameters);

  Stack encoder;
  /// [languages, width], by the source's language.
  const Parameter* source_factor = nullptr;
  /// [2, width], by TermRole.
  const Parameter* term_factor = nullptr;
  const Parameter* language_maps = nullptr;
  Stack second_encoder;
  Stack decoder;
  /// A value for each row of the target embedding.
  const Parameter* output_bias = nullptr;
  LatentLayers latent;
  LexiconLayers lexicon;
};

}  // namespace gourmet
