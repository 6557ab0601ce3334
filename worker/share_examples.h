#pragma once

#include "data/piece_splitter.h"
#include "models/objectives/translation.h"
#include "worker/step_sums.h"
#include "worker/teacher.h"

namespace gourmet {

/// A rank's share of a step, ready to train on.
struct ShareExamples {
  /// Sorted by target language.
  std::vector<Example> examples;
  /// The token counts only.
  StepSums counts;
};

class ShareReader {
 public:
  ShareReader(const Config& config, const Corpus& corpus, const Transformer& model, Teacher& teacher);

  /// Reads the sentences, and makes the synthetic ones that the pool has not.
  ShareExamples read(std::span<DealtExample> share, int64_t step) const;

 private:
  Example pair_of(DealtExample& planned, const Direction& text, RandomKey key) const;

  const Corpus& corpus_;
  const Transformer& model_;
  Teacher& teacher_;
  PieceSplitter splitter_;
  RandomKey key_;
  /// By task.
  std::vector<TaskConfig> tasks_;
};

}  // namespace gourmet
