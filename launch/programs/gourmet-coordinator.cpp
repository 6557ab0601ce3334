#include "common/heap.h"
#include "common/log.h"
#include "coordinator/coordinator.h"
#include "launch/command_line.h"
#include "launch/run_arguments.h"
#include "worker/run_setup.h"

int main(int argc, char** argv) {
  using namespace gourmet;
  keep_freed_memory();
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
  return run_command_line(app, argc, argv);
}
