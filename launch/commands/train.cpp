#include "launch/commands/commands.h"
#include "launch/local_run.h"

namespace gourmet::commands {

void add_train(CLI::App& app) {
  struct TrainArguments {
    RunArguments run;
    int ranks = 0;
    int pool = 0;
  };
  const auto arguments = std::make_shared<TrainArguments>();
  CLI::App& command = *app.add_subcommand("train", "Start or resume a run on this host");
  arguments->run.add_to(command);
  command.add_option("--ranks", arguments->ranks, "Trainer processes; default: one for each GPU, or one")
      ->check(CLI::Range(1, 1024));
  command.add_option("--pool", arguments->pool, "Back-translation processes")
      ->check(CLI::Range(0, 1024))
      ->capture_default_str();
  command.callback([arguments] { train_locally(arguments->run, arguments->ranks, arguments->pool); });
}

}  // namespace gourmet::commands
