#include "launch/command_line.h"
#include "launch/commands/commands.h"
#include "launch/enum_option.h"
#include "launch/list_options.h"
#include "worker/stored_back_translation.h"

int main(int argc, char** argv) {
  using namespace gourmet;
  CLI::App app("The command of `gourmet` that translates on several ranks.", "gourmet");
  CLI::App& command = commands::kBacktranslate.add_to(*app.require_subcommand(1));
  BacktranslateOptions options;
  TaskConfig& task = options.task;
  task.set_kind(TaskConfig::KIND_BACKTRANSLATE);
  std::vector<std::string> from;
  std::vector<std::string> to;
  auto search = TaskConfig::SEARCH_RESTRICTED;
  command.add_option("MODEL", *task.mutable_model(), "A run folder, a checkpoint, or an exported or imported model")
      ->required();
  command.add_option("CORPUS", options.corpus, "With monolingual text")->required();
  command.add_option("--out", options.out, "For the corpus with the new pairs")->type_name("CORPUS")->required();
  as_list(
      command.add_option("--from", from, "Languages of the synthetic sources. Default: those paired with the text's"),
      "LANG");
  as_list(command.add_option("--to", to, "Languages of the monolingual text. Default: all"), "LANG");
  add_enum_option<TaskConfig>(command, "search", search);
  command.add_option_function<int>("--beam", [&](int width) { task.set_beam(width); }, "For --search beam or n_best");
  command.add_option_function<double>(
      "--threshold", [&](double least) { task.set_threshold(least); }, "For --search restricted");
  command.add_option("--seed", options.seed, "Another gives other samples")->capture_default_str();
  add_enum_option(command, "device", options.device);
  add_enum_option(command, "precision", options.precision)->description("int8 is for CPUs");
  command.add_option("--threads", options.threads, "Of each rank. Default: its share of the cores")
      ->check(CLI::Range(1, 1024));
  command.callback([&] {
    task.set_search(search);
    task.mutable_from()->Assign(from.begin(), from.end());
    task.mutable_to()->Assign(to.begin(), to.end());
    if (const int status = run_backtranslate(options)) throw CLI::RuntimeError(status);
  });
  return run_command_line(app, argc, argv);
}
