#include <fmt/format.h>

#include "common/config.h"
#include "launch/commands/commands.h"

namespace gourmet::commands {

void add_options(CLI::App& app) {
  app.add_subcommand("options", "List every key of RUN.yaml")->callback([] { fmt::print("{}", options_reference()); });
}

}  // namespace gourmet::commands
