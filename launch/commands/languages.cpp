#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "common/log.h"
#include "data/corpus.h"
#include "languages/clustering.h"
#include "languages/feature_prediction.h"
#include "languages/ranking.h"
#include "launch/commands/commands.h"
#include "launch/language_space.h"
#include "launch/page/dendrogram.h"

namespace gourmet::commands {
namespace {

struct LanguagesArguments {
  LanguageSpace::Arguments space;
  /// The language to predict or rank for.
  std::string subject;
  bool json = false;
  int clusters = 0;
  std::string reference;
  std::string picture;
  std::string corpus;
  std::string with;
  int64_t top = 0;
  int64_t budget = 0;
};

/// As RUN.yaml and KEY=VALUE take it.
void print_list(const std::vector<std::string>& codes) { fmt::print("{}\n", nlohmann::json(codes).dump()); }

void print_vectors(const LanguagesArguments& /*arguments*/, const LanguageSpace& space) {
  fmt::print("{}", to_word2vec(space.vectors()));
}

void print_guesses(const std::string& code, const LanguageSpace& space) {
  const Typology& typology = *space.typology();
  const std::vector<int> guesses = predict_features(space.vectors(code), typology);
  const std::optional<int64_t> entry = typology.find(code);
  for (size_t f = 0; f < guesses.size(); ++f) {
    const Typology::Feature& feature = typology.features()[f];
    const int recorded = entry ? typology.entries()[*entry].values[f] : -1;
    if (recorded < 0 && guesses[f] < 0) continue;
    fmt::print("{}\t{}\t{}\t{}\n", feature.id, feature.name, feature.values[recorded < 0 ? guesses[f] : recorded],
               recorded < 0 ? "predicted" : "recorded");
  }
}

void predict(const LanguagesArguments& arguments, const LanguageSpace& space) {
  if (!arguments.subject.empty()) return print_guesses(arguments.subject, space);
  const auto [languages, values, majority, learned, typology, fused] =
      score_prediction(space.learned(), *space.typology(), space.codes());
  if (arguments.json) {
    return fmt::print("{}\n", nlohmann::json{{"languages", languages},
                                             {"values", values},
                                             {"majority", majority},
                                             {"learned", learned},
                                             {"typology", typology},
                                             {"fused", fused}}
                                  .dump());
  }
  fmt::print(
      "Of {} values in {} languages, right:\n{:5.1f}%  the commonest value\n{:5.1f}%  learned vectors\n{:5.1f}%  the "
      "other features\n{:5.1f}%  both, fused\n",
      values, languages, majority, learned, typology, fused);
}

void cluster(const LanguagesArguments& arguments, const LanguageSpace& space) {
  const NamedVectors vectors = space.vectors();
  if (arguments.clusters > std::ssize(vectors.names))
    throw UserError("there are {} languages; ask for no more --clusters than that", vectors.names.size());
  const Tree tree = agglomerate(vectors, Linkage::average);
  const Tensor distances = vectors.cosine_distances();
  const auto clusters =
      cut_tree(tree, arguments.clusters > 0 ? arguments.clusters : best_cluster_count(tree, distances));
  for (const std::vector<int>& leaves : clusters) {
    std::vector<std::string> codes(leaves.size());
    std::ranges::transform(leaves, codes.begin(), [&](int leaf) { return vectors.names[leaf]; });
    print_list(codes);
  }
  log::info("{} clusters, with a silhouette of {:.3f}", clusters.size(), silhouette(distances, clusters));
}

void draw_tree(const LanguagesArguments& arguments, const LanguageSpace& space) {
  const Tree tree = agglomerate(space.vectors(), Linkage::ward);
  nlohmann::json result{{"newick", to_newick(tree)}};
  if (!arguments.reference.empty()) {
    const auto [leaves, groups, triples] =
        tree_distance(tree, arguments.reference == "typology" ? space.descent() : read_newick(arguments.reference));
    log::info("over {} languages, it misses {:.1f}% of the reference's groups and {:.1f}% of its triples", leaves,
              100 * groups, 100 * triples);
    result.update({{"languages", leaves}, {"groups_missed", groups}, {"triples_missed", triples}});
  }
  if (!arguments.picture.empty()) write_file_atomically(arguments.picture, page::dendrogram(tree));
  fmt::print("{}", arguments.json ? result.dump() + '\n' : to_newick(tree));
}

/// Training pairs of each language with another: by default, with the one that has the most partners.
std::map<std::string, int64_t> pair_sizes(const Corpus& corpus, const std::string& with) {
  const std::vector<std::string>& codes = corpus.vocabulary().languages();
  std::vector<std::map<std::string, int64_t>> sizes(codes.size());
  for (const Direction& direction : corpus.directions(Split::train))
    sizes[direction.target()][codes[direction.source()]] = direction.size();
  auto chosen =
      with.empty() ? std::ranges::max(sizes, {}, std::ranges::size) : sizes[corpus.vocabulary().language(with)];
  if (chosen.empty()) throw UserError("the corpus has no training pairs to count; check --corpus and --with");
  return chosen;
}

void rank(const LanguagesArguments& arguments, const LanguageSpace& space) {
  constexpr int64_t kUsualCount = 5;
  std::map<std::string, int64_t> sizes;
  if (!arguments.corpus.empty()) sizes = pair_sizes(Corpus(arguments.corpus), arguments.with);
  const int64_t most = arguments.top > 0 ? arguments.top : arguments.budget > 0 ? INT64_MAX : kUsualCount;
  std::vector<std::string> codes;
  for (const auto& [code, similarity, size] :
       rank_languages(space.vectors(arguments.subject), arguments.subject, sizes, most,
                      arguments.budget > 0 ? arguments.budget : INT64_MAX)) {
    log::info("{:8} cosine {:5.2f}{}", code, similarity, size > 0 ? fmt::format(", {} pairs", size) : "");
    codes.push_back(code);
  }
  // An empty list would mean all languages to a task.
  if (codes.empty())
    throw UserError("no other language has both a vector and pairs in the corpus; check --languages and --with");
  print_list(codes);
}

}  // namespace

void add_languages(CLI::App& app) {
  const auto arguments = std::make_shared<LanguagesArguments>();
  CLI::App& group = *kLanguages.add_to(app).require_subcommand(1);
  const auto add = [&](const char* name, const char* summary, auto* action) -> CLI::App& {
    CLI::App& command = *group.add_subcommand(name, summary);
    arguments->space.add_to(command);
    return *command.callback([arguments, action] { action(*arguments, LanguageSpace(arguments->space)); });
  };
  add("vectors", "Print a vector for each language, as word2vec text", print_vectors);

  CLI::App& guessing =
      add("predict", "Say how well the vectors predict grammatical features, or predict one language's", predict);
  guessing.get_option("--typology")->required();
  guessing.add_option("--for", arguments->subject, "List this language's features")->type_name("LANG");
  guessing.add_flag("--json", arguments->json, "Print the scores as JSON")->excludes("--for");

  add("cluster", "Print groups of languages to train together", cluster)
      .add_option("--clusters", arguments->clusters, "Default: the count with the best silhouette")
      ->check(CLI::PositiveNumber);

  CLI::App& drawing = add("tree", "Print a family tree, as Newick", draw_tree);
  drawing.add_option("--picture", arguments->picture, "Draw it too")->type_name("FILE.svg");
  drawing
      .add_option("--reference", arguments->reference, "Compare it with a Newick tree, or with the typology's families")
      ->type_name("FILE|typology");
  drawing.add_flag("--json", arguments->json, "Print the tree and its distances as JSON");

  CLI::App& ranking = add("rank", "Print the languages to transfer from, as a list for a task's `from`", rank);
  ranking.add_option("--for", arguments->subject, "The language that needs help")->type_name("LANG")->required();
  ranking.add_option("--top", arguments->top, "At most so many. Default: 5, unless there is a budget")
      ->check(CLI::PositiveNumber);
  ranking.add_option("--corpus", arguments->corpus, "Only languages that this corpus has pairs for");
  ranking.add_option("--with", arguments->with, "Their partner in those pairs. Default: the commonest")
      ->type_name("LANG")
      ->needs("--corpus");
  ranking.add_option("--budget", arguments->budget, "Add languages until they have so many sentence pairs")
      ->check(CLI::PositiveNumber)
      ->needs("--corpus");
}

}  // namespace gourmet::commands
