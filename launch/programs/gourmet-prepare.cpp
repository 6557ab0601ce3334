#include "common/log.h"
#include "data/prepare.h"
#include "launch/command_line.h"
#include "launch/commands/commands.h"
#include "sharding/world.h"

namespace gourmet {
namespace {

struct PrepareJob {
  const World& world;

  int run(PrepareOptions options) const {
    if (!world.leads()) log::silence_info();
    if (options.threads == 0) options.threads = world.cores();
    const PrepareReport report = prepare(options, world);
    if (world.leads()) fmt::print("{}", format_report(report));
    return 0;
  }

  static std::string phase() { return "preparing"; }
};

}  // namespace
}  // namespace gourmet

int main(int argc, char** argv) {
  using namespace gourmet;
  CLI::App app("The part of `gourmet` that prepares a corpus on several ranks.", "gourmet");
  app.require_subcommand(1);
  commands::add_prepare(app, [](const PrepareOptions& options) {
    if (const int status = run_rank<PrepareJob>(options)) throw CLI::RuntimeError(status);
  });
  return run_command_line(app, argc, argv);
}
