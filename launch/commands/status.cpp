#include <unistd.h>

#include <thread>

#include "launch/commands/commands.h"
#include "launch/run_status.h"

namespace gourmet::commands {
namespace {

struct StatusArguments {
  std::string run;
  bool watch = false;
  bool json = false;
};

void show_status(const StatusArguments& arguments) {
  constexpr std::chrono::seconds kBetweenLooks{2};
  for (;; std::this_thread::sleep_for(kBetweenLooks)) {
    const nlohmann::json status = run_status(RunFolder(arguments.run));
    if (arguments.json) {
      fmt::print("{}\n", status.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
    } else {
      if (arguments.watch) fmt::print("{}", isatty(STDOUT_FILENO) != 0 ? "\033[H\033[J" : "\n");
      for (const auto& [label, text] : status_lines(status)) fmt::print("{:<12}{}\n", label, text);
    }
    std::fflush(stdout);
    if (!arguments.watch || status["state"] == "finished") return;
  }
}

}  // namespace

void add_status(CLI::App& app) {
  const auto arguments = std::make_shared<StatusArguments>();
  CLI::App& command = *app.add_subcommand("status", "Show where a run stands");
  command.add_option("RUN", arguments->run, "A run folder")->required();
  command.add_flag("--watch", arguments->watch, "Again every two seconds, until the run has finished");
  command.add_flag("--json", arguments->json, "Print a line of JSON");
  command.callback([arguments] { show_status(*arguments); });
}

}  // namespace gourmet::commands
