#pragma once

#include "coordinator/stages.h"
#include "data/piece_splitter.h"
#include "worker/learner.h"
#include "worker/source_sampler.h"
#include "worker/teacher.h"

namespace gourmet {

/// A rank's share of a step, ready to train on.
struct ShareExamples {
  ExampleGroups groups;
  /// The fields of Totals that count tokens.
  StepSums counts;
};

class ShareReader {
 public:
  ShareReader(const Config& config, const Corpus& corpus, const Transformer& model, Teacher& teacher, Aids& aids);

  /// Reads the sentences, and makes the synthetic ones that the pool has not.
  ShareExamples read(std::span<DealtExample> share, int64_t step, StagePosition position, int64_t batch_tokens);

 private:
  /// Of one task.
  struct Read {
    std::vector<Example> examples;
    std::vector<Source> to_sample_for;
  };

  Example pair_of(DealtExample& planned, const Direction& text, RandomKey key) const;
  void add(DealtExample& planned, RandomKey key, Read& read, StepSums& counts);
  /// Returns its target tokens.
  int64_t add(Example example, const TaskConfig& task, RandomKey key, Read& read);

  const Config& config_;
  const Corpus& corpus_;
  const Transformer& model_;
  Teacher& teacher_;
  Aids& aids_;
  SourceSampler sampler_;
  PieceSplitter splitter_;
  RandomKey key_;
  /// By task.
  std::vector<TaskConfig> tasks_;
};

}  // namespace gourmet
