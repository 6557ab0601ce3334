#pragma once

#include "common/ranks.h"
#include "worker/aids/aids.h"
#include "worker/run_setup.h"

namespace gourmet {

/// A run's aids, checked against its corpus and tasks. Rank 0 runs each second source's command over the training and
/// dev sources once, and keeps the result in the run's folder. All ranks call it together.
std::unique_ptr<Aids> open_aids(const Ranks& ranks, const RunSetup& setup, const Transformer& model);

}  // namespace gourmet
