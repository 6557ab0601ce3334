#pragma once

#include <map>
#include <mutex>

#include "models/search/beam_search.h"
#include "models/transformer/transformer.h"

namespace gourmet {

struct TranslateOptions {
  SearchOptions search;
  /// A translation has at most length_ratio * source pieces + 10 pieces, and at most max_length.
  double length_ratio = 3;
  int max_length = kMostPositions;
};

/// Sorts sources into batches and searches them on all threads. It caches parts of the model, so it must not outlive
/// a change of the weights.
class Translator {
 public:
  Translator(const Transformer& model, const TranslateOptions& options) : model_(model), options_(options) {}

  /// In the order of the sources. An empty source gives an empty translation.
  std::vector<Translation> translate(std::span<const Source> sources);

 private:
  using Batch = std::vector<const Source*>;

  std::vector<Batch> make_batches(std::span<const Source> sources) const;
  std::vector<Translation> search(const Batch& batch);
  const OutputClasses& classes_of(Language language);

  const Transformer& model_;
  TranslateOptions options_;
  std::mutex classes_mutex_;
  std::map<Language, OutputClasses> classes_;
};

}  // namespace gourmet
