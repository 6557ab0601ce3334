#include <iostream>

#include "common/errors.h"
#include "data/lexicon/learning.h"
#include "data/lexicon/lexicon_file.h"
#include "launch/commands/commands.h"

namespace gourmet::commands {
namespace {

struct LexiconArguments {
  std::string corpus;
  std::string from;
  std::string to;
  int fewest_links = 2;
};

void print_lexicon(const LexiconArguments& arguments) {
  const auto& [folder, from, to, fewest_links] = arguments;
  const Corpus corpus(folder);
  const Vocabulary& vocabulary = corpus.vocabulary();
  const std::pair way(vocabulary.language(from), vocabulary.language(to));
  const std::vector<Direction>& all = corpus.directions(Split::train);
  const auto pairs =
      std::ranges::find(all, way, [](const Direction& one) { return std::pair(one.source(), one.target()); });
  if (pairs == all.end())
    throw UserError("{} has no training pairs of {} and {}; choose two that it has", folder, from, to);
  if (!(std::cout << to_table(learn_lexicon(*pairs, vocabulary, fewest_links), from, to) << std::flush))
    throw UserError("cannot write the lexicon; is the disk full?");
}

}  // namespace

void add_lexicon(CLI::App& app) {
  const auto arguments = std::make_shared<LexiconArguments>();
  CLI::App& command = *app.add_subcommand("lexicon", "Print the word translations that a corpus's pairs show");
  command.add_option("CORPUS", arguments->corpus, "What `gourmet prepare` wrote")->required();
  command.add_option("--from", arguments->from)->type_name("LANG")->required();
  command.add_option("--to", arguments->to)->type_name("LANG")->required();
  command.add_option("--links", arguments->fewest_links, "How often two words must be aligned")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  command.callback([arguments] { print_lexicon(*arguments); });
}

}  // namespace gourmet::commands
