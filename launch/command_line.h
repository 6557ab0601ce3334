#pragma once

#include <CLI/CLI.hpp>

namespace gourmet {

/// Parses, which runs the callbacks, and turns a failure into one message and an exit status.
int run_command_line(CLI::App& app, int argc, char** argv);

/// Whether `mpirun` or `srun --mpi=pmix` has started others beside this process.
bool is_one_of_several_ranks();

}  // namespace gourmet
