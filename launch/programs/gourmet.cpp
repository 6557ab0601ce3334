#include <unistd.h>

#include <cstring>

#include "common/errors.h"
#include "common/process.h"
#include "data/prepare.h"
#include "launch/command_line.h"
#include "launch/commands/commands.h"

int main(int argc, char** argv) {
  using namespace gourmet;
  using namespace commands;
  CLI::App app("Trains one translation model for many languages, and translates with it.", "gourmet");
  app.require_subcommand(1);
  const auto hand_on = [&](CLI::App& parent, const HandedOn& command) {
    CLI::App& listed = command.add_to(parent);
    listed.prefix_command()->set_help_flag();
    listed.callback([argv, command] {
      const std::filesystem::path program = program_folder() / command.program;
      execv(program.c_str(), argv);
      throw UserError("cannot start {}: {}; keep Gourmet's programs in one folder", program, std::strerror(errno));
    });
  };
  if (is_one_of_several_ranks()) {
    hand_on(app, kPrepare);
  } else {
    add_prepare(app, [](const PrepareOptions& options) { fmt::print("{}", format_report(prepare(options))); });
  }
  add_train(app);
  add_submit(app);
  add_status(app);
  add_report(app);
  hand_on(add_checkpoint(app), kAverage);
  for (const HandedOn& command :
       {kTranslate, kRescore, kEvaluate, kBacktranslate, kExport, kImport, kLanguages, kEmbeddings})
    hand_on(app, command);
  add_lexicon(app);
  add_score(app);
  add_options(app);
  hand_on(app, kDoctor);
  hand_on(app, kDemo);
  return run_command_line(app, argc, argv);
}
