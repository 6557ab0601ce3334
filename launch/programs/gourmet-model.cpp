#include "launch/command_line.h"
#include "launch/commands/commands.h"

int main(int argc, char** argv) {
  using namespace gourmet::commands;
  CLI::App app("The commands of `gourmet` that load a model.", "gourmet");
  app.require_subcommand(1);
  add_average(*app.add_subcommand("checkpoint")->require_subcommand(1));
  add_translate(app);
  add_rescore(app);
  add_evaluate(app);
  add_export(app);
  add_import(app);
  add_languages(app);
  add_embeddings(app);
  add_demo(app);
  return gourmet::run_command_line(app, argc, argv);
}
