#include "launch/command_line.h"
#include "launch/commands/commands.h"
#include "launch/enum_option.h"
#include "worker/doctor.h"

int main(int argc, char** argv) {
  using namespace gourmet;
  CLI::App app("The command of `gourmet` that needs MPI.", "gourmet");
  CLI::App& command = commands::kDoctor.add_to(*app.require_subcommand(1));
  Config::Device device = Config::DEVICE_AUTO;
  add_enum_option(command, "device", device);
  command.callback([&] {
    if (const int status = run_doctor(device)) throw CLI::RuntimeError(status);
  });
  return run_command_line(app, argc, argv);
}
