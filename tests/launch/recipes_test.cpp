#include "common/config.h"
#include "common/random.h"
#include "data/vocabulary_training.h"
#include "models/transformer/layers.h"
#include "tests/launch/toy_run.h"

namespace gourmet::testing {
namespace {

fs::path recipes() { return source_folder() / "launch/recipes"; }

/// 64,000 pieces of made-up words.
Vocabulary large_vocabulary(int languages) {
  std::vector<WordCount> words(20000, {"", 100});
  for (size_t i = 0; i < words.size(); ++i) {
    for (uint64_t j = 1; j <= 12; ++j) words[i].word += static_cast<char>('a' + RandomKey(i).with(j).below(26));
  }
  std::map<std::string, PieceCounts> counts;
  for (int i = 0; i < languages; ++i) counts[std::to_string(i)].resize(64000);
  return train_vocabulary(words, 64000).with_languages(counts);
}

TEST(Recipes, ThePublishedModelsHaveThePublishedSizes) {
  // The authors' per-language tables have three rows that no language uses.
  const Vocabulary vocabulary = large_vocabulary(103);
  ASSERT_EQ(vocabulary.pieces(), 64000);
  for (const auto& [name, millions] : {std::pair{"baseline", 110}, {"6", 133}, {"12", 173}, {"24", 254}}) {
    Config config = load_config(recipes() / fmt::format("opus100-published-{}.yaml", name), {"run=a", "corpus=b"});
    resolve_defaults(config, 0);
    Parameters parameters;
    const Layers layers(config.model(), vocabulary, parameters);
    EXPECT_NEAR(static_cast<double>(parameters.count()) / 1e6, millions, 0.5) << name;
  }
}

TEST(Recipes, EachTrainsThroughAllItsStages) {
  for (const fs::path& recipe : fs::directory_iterator(recipes())) {
    if (fs::is_directory(recipe)) continue;
    const ToyRun toy;
    const Outcome outcome = run({program("gourmet-worker"), recipe, "run=" + toy.folder().string(),
                                 "corpus=" + toy_corpus_folder().string(), "device=cpu", "validation.every=0",
                                 "model={width: 16, feed_forward: 16, heads: 2}", "train.batch_tokens=50",
                                 "stages.0.steps=2", "stages.1={steps: 2, batch_tokens: 400}"});
    ASSERT_EQ(outcome.status, 0) << recipe << outcome.err;
    EXPECT_EQ(toy.metrics().back()["step"], 4);
    EXPECT_NEAR(toy.metrics().back()["synthetic_tokens"], 400, 200) << recipe;
  }
}

TEST(Recipes, EachLowResourceRecipeTrainsThroughAllItsStages) {
  const ToyRun parent;
  const Scratch& scratch = parent.scratch;
  for (const std::string pair :
       {"acu-eng", "agr-eng", "jiv-eng", "de-en", "cs-en", "cs-de", "fr-en", "gu-en", "hi-en", "br-fr"}) {
    const size_t dash = pair.find('-');
    for (const auto& [split, lines] : {std::pair{"train", 40}, {"dev", 2}})
      write_toy_pair(scratch / "text", pair.substr(0, dash), pair.substr(dash + 1), split, lines);
  }
  const std::string corpus = scratch / "corpus";
  write_toy_pair(scratch / "alone", "de", "en", "train", 40, 2);
  ASSERT_EQ(gourmet({"prepare", scratch / "text", "--mono", scratch / "alone", "--out", corpus}).status, 0);
  parent.train(1, {"corpus=" + corpus});
  fs::create_directory(scratch / "runs");
  for (const char* name : {"parent", "de-en", "en-cs"})
    fs::create_directory_symlink(parent.folder(), scratch / "runs" / name);

  const ToyRun language_model({"corpus=" + corpus, "stages.0.tasks={kind: language_model}"});
  language_model.train(1);
  fs::create_directory_symlink(language_model.folder(), scratch / "runs/lm");
  scratch.write("de-en.tsv", "ggh\taab\n");
  for (const char* name : {"de.vec", "en.vec"}) scratch.write(name, "ggh 1 0\naab 0 1\n");

  for (const fs::path& recipe : fs::recursive_directory_iterator(recipes())) {
    if (recipe.parent_path() == recipes()) continue;
    const fs::path copy = scratch.write(recipe.filename(), read_file(recipe));
    const ToyRun toy;
    Arguments command{program("gourmet-worker"),
                      copy,
                      "run=" + toy.folder().string(),
                      "corpus=" + corpus,
                      "device=cpu",
                      "threads=1",
                      "model={encoder_layers: 2, decoder_layers: 2, width: 32, feed_forward: 48, heads: 2}",
                      "train.batch_tokens=50"};
    const int stages = load_config(copy).stages_size();
    for (int i = 0; i < stages; ++i) command.push_back(fmt::format("stages.{}.steps=2", i));
    if (!load_config(copy).second_sources().empty()) command.emplace_back("second_sources.0.command=[cat]");
    const Outcome outcome = run(command);
    ASSERT_EQ(outcome.status, 0) << recipe << outcome.err;
    EXPECT_EQ(toy.metrics().back()["step"], 2 * stages) << recipe;
  }
}

}  // namespace
}  // namespace gourmet::testing
