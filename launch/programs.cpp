#include "launch/programs.h"

#include "common/log.h"
#include "coordinator/coordinator.h"
#include "launch/commands/commands.h"
#include "launch/run_arguments.h"
#include "worker/pool_worker.h"
#include "worker/run_setup.h"
#include "worker/trainer.h"

namespace gourmet {
namespace {

/// Parses, which runs the callbacks, and turns a failure into one message and an exit status.
int run(CLI::App& app, int argc, char** argv) {
  app.set_version_flag("--version", GOURMET_VERSION);
  try {
    app.parse(argc, argv);
    return 0;
  } catch (const CLI::RuntimeError& already_explained) {
    return already_explained.get_exit_code();
  } catch (const CLI::ParseError& error) {
    // Under mpirun every rank has the same command line, and one of them says what is wrong with it.
    const char* rank = std::getenv("PMIX_RANK");
    return rank == nullptr || std::string_view(rank) == "0" ? app.exit(error) : 0;
  } catch (const std::exception& error) {
    log::failure(error);
    return 1;
  }
}

}  // namespace

int gourmet_main(int argc, char** argv) {
  CLI::App app("Trains one translation model for many languages, and translates with it.", "gourmet");
  app.require_subcommand(1);
  for (const auto add : {commands::add_prepare, commands::add_train, commands::add_status, commands::add_checkpoint,
                         commands::add_translate, commands::add_evaluate, commands::add_score, commands::add_options,
                         commands::add_demo}) {
    add(app);
  }
  return run(app, argc, argv);
}

int worker_main(int argc, char** argv) {
  CLI::App app("One trainer rank, under mpirun: starts the run or resumes it.", "gourmet-worker");
  RunArguments arguments;
  arguments.add_to(app);
  bool backtranslate = false;
  int gpu = 0;
  CLI::Option* pool =
      app.add_flag("--backtranslate", backtranslate, "Be a pool worker instead; start it outside the ranks' mpirun");
  app.add_option("--gpu", gpu, "The pool worker's GPU, among those that it sees")
      ->needs(pool)
      ->check(CLI::NonNegativeNumber);
  app.callback([&] {
    if (backtranslate) return run_pool_worker(RunSetup(arguments.file, arguments.overrides).config, gpu);
    if (const int status = run_trainer(arguments.file, arguments.overrides)) throw CLI::RuntimeError(status);
  });
  return run(app, argc, argv);
}

int coordinator_main(int argc, char** argv) {
  CLI::App app("A run's coordinator as a process of its own. Start it before the ranks.", "gourmet-coordinator");
  RunArguments arguments;
  arguments.add_to(app);
  app.callback([&] {
    const RunSetup setup(arguments.file, arguments.overrides);
    fs::create_directories(setup.run.root());
    Coordinator coordinator(setup.config, setup.corpus);
    log::info("coordinating {} at {}", setup.run.root(), read_address(setup.run)->endpoint());
    coordinator.serve();
  });
  return run(app, argc, argv);
}

}  // namespace gourmet
