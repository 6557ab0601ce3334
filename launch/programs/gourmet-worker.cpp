#include "launch/command_line.h"
#include "launch/run_arguments.h"
#include "worker/pause.h"
#include "worker/pool_worker.h"
#include "worker/run_setup.h"
#include "worker/trainer.h"

int main(int argc, char** argv) {
  using namespace gourmet;
  listen_for_pause_signal();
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
    if (backtranslate) return run_pool_worker(RunSetup(arguments.file, arguments.overrides), gpu);
    if (const int status = run_trainer(arguments.file, arguments.overrides)) throw CLI::RuntimeError(status);
  });
  return run_command_line(app, argc, argv);
}
