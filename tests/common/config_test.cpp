#include "common/config.h"

#include "tests/support/support.h"

namespace gourmet::testing {
namespace {

const std::string kRequired = "run: r\ncorpus: c\nstages: [{steps: 100}]\n";

Config load(const std::string& text, const std::vector<std::string>& overrides = {}) {
  const Scratch scratch;
  return load_config(scratch.write("run.yaml", text), overrides);
}

TEST(Config, RelativePathsStartAtTheFileOrForOverridesHere) {
  const Scratch scratch;
  const Config config = load_config(scratch.write("a/run.yaml", kRequired), {"corpus=x #1: y"});
  EXPECT_EQ(config.run(), fs::canonical(scratch.path()) / "a/r");
  EXPECT_EQ(config.corpus(), fs::current_path() / "x #1: y");
}

TEST(Config, NoIsNorwegian) {
  const Config config =
      load("run: r\ncorpus: c\nmodel: {dlcl: no}\nstages: [{steps: 1, tasks: [{from: no, to: [de, no]}]}]");
  EXPECT_THAT(config.stages(0).tasks(0).from(), ::testing::ElementsAre("no"));
  EXPECT_THAT(config.stages(0).tasks(0).to(), ::testing::ElementsAre("de", "no"));
  EXPECT_FALSE(config.model().dlcl());
}

TEST(Config, AFileFromWindowsReadsTheSame) {
  const Config config = load("\xEF\xBB\xBFrun: /r\r\ncorpus: /c\r\nstages:\r\n  - steps: 7\r\n    name: one\r\n");
  EXPECT_EQ(config.run(), "/r");
  EXPECT_EQ(config.stages(0).name(), "one");
  EXPECT_EQ(config.stages(0).steps(), 7);
}

TEST(Config, OverridesReachNestedKeysAndListItems) {
  const Config config =
      load(kRequired, {"model.norm=post", "stages.0.steps=5e3", "stages.1={steps: 9, tasks: [{kind: robt}]}"});
  EXPECT_EQ(config.model().norm(), ModelConfig::NORM_POST);
  EXPECT_EQ(config.stages(0).steps(), 5000);
  EXPECT_EQ(config.stages(1).tasks(0).kind(), TaskConfig::KIND_ROBT);
}

TEST(Config, MistakesAreNamed) {
  const auto loading = [](const std::string& text) { return [text] { load(kRequired + text); }; };
  EXPECT_THAT(loading("model: {widht: 4}"), refuses("line 4: unknown key 'model.widht'; model takes: preset,"));
  EXPECT_THAT(loading("seed: 1.5"), refuses("seed must be a whole number"));
  EXPECT_THAT(loading("model: {dropout: 1}"), refuses("must be at most 0.95"));
  EXPECT_THAT(loading("model: {preset: huge}"), refuses("one of tiny, small, base, deep, big"));
  EXPECT_THAT(loading("model: tiny"), refuses("such as {preset: ...}"));
  EXPECT_THAT(loading("run: other"), refuses("'run' is given twice"));
  EXPECT_THAT(loading("seed: [1"), refuses("not valid YAML"));
  EXPECT_THAT([] { load("run: r\ncorpus: c"); }, refuses("has no 'stages'"));
  EXPECT_THAT([] { load(kRequired, {"seed"}); }, refuses("is not KEY=VALUE"));
  EXPECT_THAT([] { load(kRequired, {"stages.5.steps=1"}); }, refuses("position from 0 to 1"));
  EXPECT_THAT([] { load_config("absent.yaml"); }, refuses("cannot read absent.yaml"));
}

TEST(Config, APresetFillsOnlyWhatIsMissing) {
  Config config = load(kRequired + "model: {preset: deep, decoder_layers: 2}");
  resolve_defaults(config, 0);
  EXPECT_EQ(config.model().encoder_layers(), 24);
  EXPECT_EQ(config.model().decoder_layers(), 2);
  EXPECT_EQ(config.model().width(), 512);
  EXPECT_TRUE(config.model().depth_scaled_init());
}

TEST(Config, DropoutGrowsWithThePassesOverTheData) {
  for (const auto& [training_tokens, dropout] : {std::pair{1'000'000, 0.02}, {20'000, 0.05}, {100, 0.1}}) {
    Config config = load(kRequired + "train: {batch_tokens: 1000}");
    resolve_defaults(config, training_tokens);
    EXPECT_DOUBLE_EQ(config.model().dropout(), dropout);
  }
}

TEST(Config, ResolvedYamlReadsBackTheSame) {
  Config config = load(kRequired, {"stages.1={steps: 9, name: 'a: #b', tasks: [{kind: robt, to: [no]}]}"});
  resolve_defaults(config, 0);
  EXPECT_EQ(to_yaml(load(to_yaml(config))), to_yaml(config));
  EXPECT_EQ(load(to_yaml(config)).stages(1).name(), "a: #b");
}

TEST(Config, TheReferencePageIsCurrent) {
  EXPECT_EQ(read_file(source_folder() / "docs/options.md"), options_reference())
      << "run: gourmet options > docs/options.md";
}

}  // namespace
}  // namespace gourmet::testing
