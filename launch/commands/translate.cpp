#include <iostream>
#include <nlohmann/json.hpp>

#include "common/errors.h"
#include "common/stopwatch.h"
#include "launch/commands/commands.h"
#include "launch/model_arguments.h"
#include "worker/text_translator.h"

namespace gourmet::commands {
namespace {

struct Arguments {
  ModelArguments model;
  std::string to;
  std::string from;
  int max_length = kMostPositions;
  bool stats = false;
};

/// Waits for one line, then takes those that have already come, so that a pipe's other end never waits for a batch.
std::vector<std::string> read_lines(size_t most) {
  std::vector<std::string> lines;
  for (std::string line;
       lines.size() < most && (lines.empty() || std::cin.rdbuf()->in_avail() > 0) && std::getline(std::cin, line);) {
    lines.push_back(std::move(line));
  }
  return lines;
}

void translate(const Arguments& arguments) {
  const std::unique_ptr<Transformer> model = arguments.model.load();
  // The model needs no source language, but one that it never learnt deserves the same refusal.
  if (!arguments.from.empty()) model->vocabulary().language(arguments.from);
  TextTranslator translator(*model, model->vocabulary().language(arguments.to),
                            {.search = arguments.model.search, .max_length = arguments.max_length});

  std::optional<TextTranslator> to_pivot;
  if (const std::string& pivot = arguments.model.pivot;
      !pivot.empty() && pivot != arguments.from && pivot != arguments.to) {
    const SearchOptions search{arguments.model.search.width, arguments.model.search.length_penalty};
    to_pivot.emplace(*model, model->vocabulary().language(pivot), TranslateOptions{search});
  }

  std::ios::sync_with_stdio(false);
  const Stopwatch clock;
  // Many lines at once sort into even batches; a reader at a pipe gets the first one without waiting for that.
  const size_t most_lines = model->device().is_cpu() ? 2048 * compute_threads() : 32768;
  for (size_t count = std::filesystem::is_regular_file("/dev/stdout") ? most_lines : 1;; count = most_lines) {
    std::vector<std::string> lines = read_lines(count);
    if (lines.empty()) break;
    if (to_pivot) lines = to_pivot->translate(lines);
    for (const std::string& line : translator.translate(lines)) std::cout << line << '\n';
    if (!std::cout.flush()) throw UserError("cannot write the translations; is the disk full?");
  }
  if (!arguments.stats) return;
  const TextTranslator::Counts& counts = translator.counts();
  std::cerr << nlohmann::json{{"sentences", counts.lines},
                              {"source_tokens", (to_pivot ? to_pivot->counts() : counts).source_tokens},
                              {"target_tokens", counts.target_tokens},
                              {"seconds", clock.seconds()}}
            << '\n';
}

}  // namespace

void add_translate(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& command = kTranslate.add_to(app);
  command.add_option("--to", arguments->to, "Target language")->required();
  command.add_option("--from", arguments->from, "Source language; the model does not need it");
  arguments->model.add_to(command);
  const CLI::Range lengths(1, kMostPositions);
  command.add_option("--min-length", arguments->model.search.min_length, "Fewest pieces in a translation")
      ->check(lengths);
  command.add_option("--max-length", arguments->max_length, "Most pieces in a translation")->check(lengths);
  command.add_flag("--stats", arguments->stats, "End with counts and seconds, as JSON on standard error");
  command.callback([arguments] { translate(*arguments); });
}

}  // namespace gourmet::commands
