#include <nlohmann/json.hpp>

#include "common/log.h"
#include "data/lexicon/lexicon_file.h"
#include "languages/procrustes.h"
#include "languages/words/flows.h"
#include "languages/words/skip_gram.h"
#include "languages/words/word_pairs.h"
#include "launch/commands/commands.h"
#include "models/compute.h"

namespace gourmet::commands {
namespace {

struct EmbeddingsArguments {
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  size_t words = 50'000;
  SkipGramOptions training;
  std::string method = "procrustes";
  int steps = 2000;
  bool unsupervised = false;
  std::string lexicon;
  std::string to;
  bool json = false;
  int threads = 0;
};

void check_outputs(const EmbeddingsArguments& arguments) {
  if (arguments.outputs.size() != arguments.inputs.size()) throw UserError("give --out a file for each input");
  for (const std::string& path : arguments.outputs) {
    if (fs::exists(path) || std::ranges::count(arguments.outputs, path) > 1)
      throw UserError("{} exists or is named twice; choose another --out", path);
    if (!fs::is_directory(fs::absolute(path).parent_path()))
      throw UserError("there is no folder for {}; make it first", path);
  }
}

void write_vectors(const EmbeddingsArguments& arguments, std::span<const NamedVectors> vectors) {
  for (size_t i = 0; i < vectors.size(); ++i) write_file_atomically(arguments.outputs[i], to_word2vec(vectors[i]));
}

std::array<NamedVectors, 2> read_both(const EmbeddingsArguments& arguments) {
  const auto read = [&](const std::string& path) {
    size_t count = 0;
    return read_word2vec(path, arguments.words, [&](std::string_view) { return count++ < arguments.words; });
  };
  std::array both{read(arguments.inputs[0]), read(arguments.inputs[1])};
  if (both[0].values.size(1) != both[1].values.size(1))
    throw UserError("{} and {} differ in their dimensions; give two of one size", arguments.inputs[0],
                    arguments.inputs[1]);
  return both;
}

WordPairs lexicon_pairs(const EmbeddingsArguments& arguments, const NamedVectors& from, const NamedVectors& to) {
  const LexiconFile file({arguments.lexicon});
  const std::string target = arguments.to.empty() && file.languages() ? file.languages()->at(1) : arguments.to;
  if (!file.serves("", target)) throw UserError("{} has no column for '{}'; check --to", file.name(), target);
  return WordPairs::listed(from, to, file.between("", target));
}

void train_vectors(const EmbeddingsArguments& arguments) {
  check_outputs(arguments);
  std::vector<WordText> texts;
  texts.reserve(arguments.inputs.size());
  for (const std::string& path : arguments.inputs) texts.push_back(WordText::read(path, arguments.words));
  SkipGramOptions options = arguments.training;
  options.shares_strings = !arguments.unsupervised;
  write_vectors(arguments, train_skip_gram(texts, options));
}

void align_vectors(const EmbeddingsArguments& arguments) {
  check_outputs(arguments);
  std::array<NamedVectors, 2> both = read_both(arguments);
  auto& [from, to] = both;
  for (NamedVectors& vectors : both) vectors.values = standardized(vectors.values);
  Tensor map;
  if (arguments.unsupervised) {
    map = match_principal_axes(from.values, to.values);
  } else {
    const WordPairs pairs =
        arguments.lexicon.empty() ? WordPairs::shared(from, to) : lexicon_pairs(arguments, from, to);
    if (pairs.from.empty())
      throw UserError("no word is known to translate another; give a --lexicon that has some, with --to");
    log::info("{} pairs of words are known, for {} dimensions", pairs.from.size(), from.values.size(1));
    map = procrustes(from.values.index_select(0, upload(pairs.from, at::kCPU)),
                     to.values.index_select(0, upload(pairs.to, at::kCPU)));
  }
  if (arguments.method == "flows")
    map = align_by_flows(from.values, to.values, map, arguments.steps, arguments.training.seed);
  from.values = from.values.mm(map);
  write_vectors(arguments, both);
}

void score_vectors(const EmbeddingsArguments& arguments) {
  const auto [from, to] = read_both(arguments);
  const auto [words, percent] = precision_at_1(from, to, lexicon_pairs(arguments, from, to));
  if (words == 0)
    throw UserError("no entry of {} has vectors for both its words; check their order, and --to", arguments.lexicon);
  if (arguments.json) return fmt::print("{}\n", nlohmann::json{{"words", words}, {"precision_at_1", percent}}.dump());
  fmt::print("Of {} words, {:.1f}% have a translation as their nearest neighbour\n", words, percent);
}

void add_training_options(CLI::App& command, SkipGramOptions& options) {
  command.add_option("--dimensions", options.dimensions)->check(CLI::Range(2, 4096))->capture_default_str();
  command.add_option("--epochs", options.epochs)->check(CLI::PositiveNumber)->capture_default_str();
  command.add_option("--window", options.window, "Words on each side")
      ->check(CLI::Range(1, 100))
      ->capture_default_str();
  command.add_option("--concepts", options.concepts, "Make each word a mix of so many vectors, which the texts share")
      ->check(CLI::Range(2, 16384));
  command.add_option("--sparsity", options.sparsity, "The weight of a penalty on mixing")
      ->check(CLI::NonNegativeNumber)
      ->needs("--concepts")
      ->capture_default_str();
}

}  // namespace

void add_embeddings(CLI::App& app) {
  const auto arguments = std::make_shared<EmbeddingsArguments>();
  CLI::App& group = *kEmbeddings.add_to(app).require_subcommand(1);
  const auto add = [&](const char* name, const char* summary, auto* action) -> CLI::App& {
    CLI::App& command = *group.add_subcommand(name, summary);
    command.add_option("--words", arguments->words, "Only the commonest, or the first in a file of vectors")
        ->check(CLI::Range(2, 10'000'000))
        ->capture_default_str();
    command.add_option("--threads", arguments->threads, "Default: one for each core")->check(CLI::Range(1, 1024));
    return *command.callback([arguments, action] {
      start_compute(arguments->threads > 0 ? arguments->threads : available_cores());
      action(*arguments);
    });
  };
  CLI::App& training = add("train", "Learn skip-gram vectors from a text, or from several at once", train_vectors);
  training.add_option("TEXT", arguments->inputs, "A file for each language")->required();
  add_training_options(training, arguments->training);

  CLI::App& aligning = add("align", "Turn one language's vectors to fit another's", align_vectors);
  aligning.add_option("--method", arguments->method)
      ->check(CLI::IsMember({"procrustes", "flows"}))
      ->capture_default_str();
  aligning.add_option("--steps", arguments->steps, "Of the flows")->check(CLI::PositiveNumber)->capture_default_str();

  CLI::App& scoring = add("score", "Say how often a word's nearest neighbour is its translation", score_vectors);
  scoring.add_flag("--json", arguments->json, "Print JSON");
  for (CLI::App* command : {&aligning, &scoring}) {
    command->add_option("VECTORS", arguments->inputs, "Two word2vec text files: the source's and the target's")
        ->expected(2)
        ->required();
    command->add_option("--lexicon", arguments->lexicon, "Known translations")
        ->type_name("FILE")
        ->required(command == &scoring);
    command->add_option("--to", arguments->to, "The target's language, if that is the lexicon's first column")
        ->type_name("LANG")
        ->needs("--lexicon");
  }
  for (CLI::App* command : {&training, &aligning}) {
    command->add_option("--out", arguments->outputs, "A word2vec text file for each input")
        ->type_name("FILE")
        ->required();
    command->add_flag("--unsupervised", arguments->unsupervised,
                      "Do not take a string that two languages have for one word");
    command->add_option("--seed", arguments->training.seed)->capture_default_str();
  }
  aligning.get_option("--unsupervised")->excludes("--lexicon");
}

}  // namespace gourmet::commands
