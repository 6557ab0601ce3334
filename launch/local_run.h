#pragma once

#include "launch/run_arguments.h"

namespace gourmet {

/// Starts mpirun and the pool on this host, and waits for them. With 0 ranks, each GPU that the pool leaves gets one,
/// or the CPU does. Throws CLI::RuntimeError if the ranks fail, since they have said why.
void train_locally(RunArguments run, int ranks, int pool);

}  // namespace gourmet
