#pragma once

#include "data/piece_splitter.h"
#include "models/objectives/translation.h"
#include "worker/step_sums.h"
#include "worker/teacher.h"

namespace gourmet {

/// A rank's share of a step, ready to train on.
struct ShareExamples {
  /// Reads the sentences, and makes the synthetic ones that the pool has not.
  ShareExamples(std::span<DealtExample> share, int64_t step, const Corpus& corpus, const Transformer& model,
                Teacher& teacher, const PieceSplitter& splitter, int64_t seed);

  /// Sorted by target language.
  std::vector<Example> examples;
  /// The token counts only.
  StepSums counts;
};

}  // namespace gourmet
