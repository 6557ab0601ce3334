#pragma once

#include "data/corpus.h"
#include "models/objectives/translation.h"
#include "sharding/checkpoint.pb.h"
#include "worker/back_translation.h"

namespace gourmet {

/// A rank's share of a step, ready to train on.
struct ShareExamples {
  /// Reads the sentences, and makes the synthetic sources that the pool has not.
  ShareExamples(Share& share, const Corpus& corpus, const Transformer& model, BackTranslator& back_translator,
                int64_t seed);

  /// Sorted by target language.
  std::vector<Example> examples;
  /// The token counts only.
  Totals counts;
};

}  // namespace gourmet
