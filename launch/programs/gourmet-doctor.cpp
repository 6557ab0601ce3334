#include "launch/command_line.h"
#include "launch/enum_option.h"
#include "worker/doctor.h"

int main(int argc, char** argv) {
  using namespace gourmet;
  CLI::App app("Shows where each rank runs, checks every fused op there, and checks and times the collectives.",
               "gourmet doctor");
  Config::Device device = Config::DEVICE_AUTO;
  add_enum_option(app, "device", device);
  app.callback([&] {
    if (const int status = run_doctor(device)) throw CLI::RuntimeError(status);
  });
  return run_command_line(app, argc, argv);
}
