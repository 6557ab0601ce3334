#include <iostream>
#include <ranges>

#include "common/errors.h"
#include "data/cleaning.h"
#include "data/formats/line_reader.h"
#include "data/text_coder.h"
#include "launch/aid_arguments.h"
#include "launch/commands/commands.h"
#include "models/objectives/micro_batch.h"

namespace gourmet::commands {
namespace {

struct RescoreArguments {
  ModelArguments model;
  LanguageArguments languages;
  AidArguments aids;
  std::string sources;
  std::string targets;
  std::string encoding;
};

Tokens encode_line(const LineReader& reader, std::string_view line, TextCoder& coder, bool as_target) {
  if (line.size() <= kMaxLineBytes && !is_utf8(line)) {
    throw UserError("{}, line {}, is not UTF-8; name its encoding with --encoding", reader.name(), reader.lines());
  }
  Tokens tokens = as_target ? coder.encode_target(clean_text(line)) : coder.encode_source(clean_text(line));
  if (line.size() > kMaxLineBytes || tokens.size() > kMostPositions) {
    throw UserError("{}, line {}, has more than {} pieces; give one sentence a line", reader.name(), reader.lines(),
                    kMostPositions);
  }
  return tokens;
}

void rescore(const RescoreArguments& arguments) {
  constexpr size_t kPairsAtOnce = 4096;
  const std::unique_ptr<Transformer> model = arguments.model.load();
  const Vocabulary& vocabulary = model->vocabulary();
  TextCoder source_text(vocabulary, arguments.languages.from);
  TextCoder target_text(vocabulary, arguments.languages.to);
  const Language from = arguments.languages.source(*model);
  const Language to = arguments.languages.target(vocabulary);
  LineReader sources({.path = arguments.sources, .encoding = arguments.encoding});
  LineReader targets({.path = arguments.targets, .encoding = arguments.encoding});
  const std::unique_ptr<Aids> aids = arguments.aids.open(*model);
  const Aids::Way way(arguments.languages.from, arguments.languages.to);
  aids->check_for({&way, 1});
  std::vector<Source> read_sources;
  std::vector<Tokens> read_targets;
  const auto print_scores = [&] {
    aids->add_to(read_sources, way);
    const auto example_of = [&](Source& source, Tokens& target) {
      return make_example(*model, std::move(source), std::move(target));
    };
    const auto examples =
        std::views::zip_transform(example_of, read_sources, read_targets) | std::ranges::to<std::vector>();
    const std::vector<double> losses = sentence_losses(*model, examples, model->device().is_cpu() ? 2048 : 65536,
                                                       {.language_model = aids->language_model()})
                                           .sums;
    for (size_t i = 0; i < losses.size(); ++i)
      std::cout << fmt::format("{:.4f}\t{}\n", -losses[i], examples[i].target_rows());
    if (!std::cout.flush()) throw UserError("cannot write the scores; is the disk full?");
    read_sources.clear();
    read_targets.clear();
  };
  while (true) {
    const std::array lines{sources.next(), targets.next()};
    if (!lines[0] && !lines[1]) return print_scores();
    if (!lines[0] || !lines[1]) {
      if (is_blank_text(lines[0] ? *lines[0] : *lines[1])) continue;
      const LineReader& shorter = lines[0] ? targets : sources;
      throw UserError("{} ends after {} lines, but the other file goes on; the two must match line by line",
                      shorter.name(), shorter.lines());
    }
    read_sources.push_back({encode_line(sources, *lines[0], source_text, false), to, 0, from});
    read_targets.push_back(encode_line(targets, *lines[1], target_text, true));
    if (read_sources.size() == kPairsAtOnce) print_scores();
  }
}

}  // namespace

void add_rescore(CLI::App& app) {
  const auto arguments = std::make_shared<RescoreArguments>();
  CLI::App& command = kRescore.add_to(app);
  arguments->languages.add_to(command)->required();
  arguments->model.add_to(command);
  command.add_option("SOURCES", arguments->sources, "A file of sentences")->required();
  command.add_option("TARGETS", arguments->targets, "Their translations, line by line")->required();
  command.add_option("--encoding", arguments->encoding, "Of files that are not Unicode")->type_name("NAME");
  arguments->aids.add_needs_to(command);
  command.callback([arguments] { rescore(*arguments); });
}

}  // namespace gourmet::commands
