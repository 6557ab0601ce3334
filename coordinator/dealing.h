#pragma once

#include "coordinator/batch_plan.h"

namespace gourmet {

/// Splits a step's examples into one share per rank, of about equal work. Each rank gets few target languages, so
/// its per-language products stay large. A share may be empty.
std::vector<Share> deal(const PlannedStep& step, int ranks, const Corpus& corpus, const ModelConfig& model);

}  // namespace gourmet
