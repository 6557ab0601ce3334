#pragma once

#include "models/aids/language_model.h"
#include "models/search/cached_decoder.h"

namespace gourmet {

struct TranslateOptions {
  SearchOptions search;
  /// A translation has at most length_ratio * source pieces + 10 pieces, and at most max_length.
  double length_ratio = 3;
  int max_length = kMostPositions;
  /// Samples, by each source's key, from the pieces that are at least this likely. The width must be 1.
  std::optional<double> sample_above;
  /// Whether a latent vector is sampled too.
  bool samples_latent = false;
  /// A model with fusion needs one. Any other can have it with a weight; see fusion_guide.
  const LanguageModel* language_model = nullptr;
  std::optional<double> language_model_weight;
};

/// Sorts sources into batches and searches them on all threads. A GPU's graphs serve for as long as it lives.
class Translator {
 public:
  Translator(const Transformer& model, const TranslateOptions& options);

  /// In the order of the sources. An empty source gives an empty translation.
  std::vector<Translation> translate(std::span<const Source> sources);
  /// Call after the model's weights change: parts of them are cached.
  void forget_weights() { classes_.clear(); }

 private:
  using Batch = std::vector<const Source*>;

  std::vector<Batch> make_batches(std::span<const Source> sources) const;
  std::vector<Translation> search(const Batch& batch);

  const Transformer& model_;
  TranslateOptions options_;
  /// The most work in a batch.
  int64_t budget_;
  ClassCache classes_;
  DecoderMemory gpu_memory_;
  Tensor gpu_classes_;
};

}  // namespace gourmet
