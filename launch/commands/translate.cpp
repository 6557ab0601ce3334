#include <iostream>
#include <nlohmann/json.hpp>

#include "common/errors.h"
#include "common/stopwatch.h"
#include "launch/aid_arguments.h"
#include "launch/commands/commands.h"
#include "launch/input_lines.h"
#include "worker/text_translator.h"

namespace gourmet::commands {
namespace {

struct TranslateArguments {
  ModelArguments model;
  SearchArguments search;
  LanguageArguments languages;
  AidArguments aids;
  int max_length = kMostPositions;
  int split_above = 64;
  /// 0 for plain text.
  int n_best = 0;
  std::string encoding;
  bool stats = false;
};

void print(const std::vector<ScoredText>& best, int64_t line, bool as_list) {
  if (!as_list) return void(std::cout << best[0].text << '\n');
  for (const auto& [text, score, log_probability] : best)
    std::cout << fmt::format("{}\t{:.4f}\t{:.4f}\t{}\n", line, score, log_probability, text);
}

void translate(const TranslateArguments& arguments) {
  const std::unique_ptr<Transformer> model = arguments.model.load();
  const auto& [from, to] = arguments.languages;
  arguments.languages.source(*model);
  const std::unique_ptr<Aids> aids = arguments.aids.open(*model);
  aids->check_for(std::array{Aids::Way(from, to)});
  std::string source = from;
  std::optional<TextTranslator> to_pivot;
  if (const std::string& pivot = arguments.search.pivot; !pivot.empty() && pivot != from && pivot != to) {
    const SearchOptions search{arguments.search.width, arguments.search.length_penalty};
    to_pivot.emplace(*model, source, pivot, TranslateOptions{search}, arguments.split_above, *aids);
    source = pivot;
  }
  TranslateOptions options{.search = arguments.aids.search(arguments.search), .max_length = arguments.max_length};
  options.search.n_best = std::max(arguments.n_best, 1);
  options.search.width = std::max(options.search.width, arguments.n_best);
  TextTranslator translator(*model, source, to, options, arguments.split_above, *aids);

  std::ios::sync_with_stdio(false);
  const Stopwatch clock;
  InputLines input(arguments.encoding);
  int64_t line = 0;
  // Many lines at once sort into even batches; a reader at a pipe gets the first one without waiting for that.
  const size_t most_lines = model->device().is_cpu() ? 2048 * compute_threads() : 32768;
  for (size_t count = std::filesystem::is_regular_file("/dev/stdout") ? most_lines : 1;; count = most_lines) {
    std::vector<std::string> lines = input.next(count);
    if (lines.empty()) break;
    if (to_pivot)
      std::ranges::transform(to_pivot->translate(lines), lines.begin(), [](const auto& best) { return best[0].text; });
    for (const std::vector<ScoredText>& best : translator.translate(lines)) print(best, ++line, arguments.n_best > 0);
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
  const auto arguments = std::make_shared<TranslateArguments>();
  CLI::App& command = kTranslate.add_to(app);
  arguments->languages.add_to(command)->required();
  arguments->search.add_to(command);
  command
      .add_option("--n-best", arguments->n_best, "Print so many for each line, as: line, score, log-probability, text")
      ->check(CLI::Range(1, kWidestBeam));
  const CLI::Range lengths(1, kMostPositions);
  command.add_option("--min-length", arguments->search.min_length, "Fewest pieces in a translation")->check(lengths);
  command.add_option("--max-length", arguments->max_length, "Most pieces in a translation")->check(lengths);
  command
      .add_option("--split-above", arguments->split_above, "A line of more pieces is translated sentence by sentence")
      ->check(lengths)
      ->capture_default_str();
  command.add_option("--encoding", arguments->encoding, "Of input that is not Unicode; the output is UTF-8")
      ->type_name("NAME");
  arguments->model.add_to(command);
  arguments->aids.add_to(command);
  command.add_flag("--stats", arguments->stats, "End with counts and seconds, as JSON on standard error");
  command.callback([arguments] { translate(*arguments); });
}

}  // namespace gourmet::commands
