#pragma once

#include "data/corpus.h"
#include "models/objectives/micro_batch.h"
#include "worker/aids/aids.h"

namespace gourmet {

/// Makes the examples of probabilistic back-translation, with the weights of the moment; see set_advantages.
class SourceSampler {
 public:
  SourceSampler(const Transformer& model, const Corpus& corpus, Aids& aids);

  struct Pairs {
    std::vector<Example> forward;
    std::vector<Example> backward;
  };
  /// `sentences` are monolingual, each as the source of a translation into the language to sample.
  Pairs sample(std::span<const Source> sentences, const TaskConfig& task, const Objective& objective,
               int64_t batch_tokens);

 private:
  const Transformer& model_;
  Aids& aids_;
  Translator translator_;
};

}  // namespace gourmet
