#include <unistd.h>

#include "common/errors.h"
#include "common/process.h"
#include "launch/commands/commands.h"

namespace gourmet::commands {

// It becomes a program of its own, so that the other commands need not load MPI.
void add_doctor(CLI::App& app) {
  CLI::App* command = app.add_subcommand("doctor", "Check a cluster's devices and network; run it under mpirun");
  command->prefix_command()->set_help_flag();
  command->callback([command] {
    std::vector<std::string> words = command->remaining();
    words.insert(words.begin(), program_folder() / "gourmet-doctor");
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    execv(arguments[0], arguments.data());
    throw UserError("cannot start {}: {}", words[0], std::strerror(errno));
  });
}

}  // namespace gourmet::commands
