#pragma once

#include "worker/run_setup.h"

namespace gourmet {

/// Back-translates for a run until it finishes. It may start before the run, and outlives the run's restarts.
void run_pool_worker(const RunSetup& setup, int gpu);

}  // namespace gourmet
