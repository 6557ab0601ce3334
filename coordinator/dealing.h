#pragma once

#include "coordinator/messages.pb.h"
#include "data/corpus.h"

namespace gourmet {

/// Whether the rank that gets this example must first make its source.
inline bool awaits_synthesis(const PlannedExample& example) {
  return example.has_synthesis() && example.synthetic_source().empty();
}

/// Splits a step's examples into one share per rank, of about equal work. Each rank gets few target languages, so
/// its per-language products stay large. A share may be empty.
std::vector<Share> deal(std::vector<PlannedExample> examples, int ranks, const Corpus& corpus,
                        const ModelConfig& model);

}  // namespace gourmet
