#include "launch/command_line.h"
#include "launch/commands/commands.h"

int main(int argc, char** argv) {
  using namespace gourmet;
  CLI::App app("Trains one translation model for many languages, and translates with it.", "gourmet");
  app.require_subcommand(1);
  for (const auto add : {commands::add_prepare, commands::add_train, commands::add_status, commands::add_checkpoint,
                         commands::add_translate, commands::add_evaluate, commands::add_score, commands::add_options,
                         commands::add_doctor, commands::add_demo}) {
    add(app);
  }
  return run_command_line(app, argc, argv);
}
