#include "coordinator/batch_plan.h"

#include <cmath>
#include <set>

#include "coordinator/dealing.h"
#include "coordinator/stages.h"
#include "tests/support/toy_config.h"

namespace gourmet::testing {
namespace {

const Direction& direction_of(const PlannedExample& example) {
  return toy_corpus().directions(Split::train)[example.direction()];
}

std::vector<PlannedExample> all_examples(const std::vector<std::string>& overrides) {
  BatchPlan plan(toy_config(overrides), toy_corpus());
  std::vector<PlannedExample> examples;
  while (const auto step = plan.next()) examples.insert(examples.end(), step->examples.begin(), step->examples.end());
  return examples;
}

/// "origin>synthetic>target" for each kind of back-translation that comes up.
std::set<std::string> routes(const std::string& task) {
  const std::vector<std::string>& codes = toy_corpus().vocabulary().languages();
  std::set<std::string> result;
  for (const PlannedExample& example : all_examples({"stages.0.tasks=" + task, "stages.0.steps=100"})) {
    const Direction& pair = direction_of(example);
    result.insert(fmt::format("{}>{}>{}", codes[example.synthesis().from_target() ? pair.target() : pair.source()],
                              codes[example.synthesis().language()], codes[pair.target()]));
  }
  return result;
}

TEST(BatchPlan, SharesMatchTheTemperatureFormula) {
  const std::vector<Direction>& directions = toy_corpus().directions(Split::train);
  for (const double temperature : {1.0, 2.0, 5.0, 1000.0}) {
    const auto examples = all_examples({fmt::format("train.temperature={}", temperature), "train.batch_tokens=20000"});
    const auto count = static_cast<double>(examples.size());
    double total = 0;
    for (const Direction& direction : directions) total += std::pow(direction.size(), 1 / temperature);
    for (int d = 0; d < std::ssize(directions); ++d) {
      const double share = std::pow(directions[d].size(), 1 / temperature) / total;
      EXPECT_NEAR(std::ranges::count(examples, d, &PlannedExample::direction), share * count,
                  4 * std::sqrt(share * count));
    }
  }
}

TEST(BatchPlan, EachPassHasEverySentenceOnceInANewOrder) {
  std::vector<int64_t> drawn;
  for (const auto& example : all_examples({"stages.0={steps: 20, tasks: [{from: no}]}"}))
    drawn.push_back(example.sentence());
  ASSERT_GE(drawn.size(), 200);
  const std::vector first(drawn.begin(), drawn.begin() + 100);
  const std::vector second(drawn.begin() + 100, drawn.begin() + 200);
  EXPECT_EQ(std::set(first.begin(), first.end()).size(), 100);
  EXPECT_TRUE(std::ranges::is_permutation(first, second));
  EXPECT_NE(first, second);
}

TEST(BatchPlan, GoesOnFromAnySavedState) {
  const Config config = toy_config({"stages.1={steps: 5, tasks: [{kind: translate}, {kind: robt}]}"});
  BatchPlan unbroken(config, toy_corpus());
  PlanState state;
  while (const auto expected = unbroken.next()) {
    const auto resumed = BatchPlan(config, toy_corpus(), state).next();
    ASSERT_EQ(resumed->examples.size(), expected->examples.size());
    for (size_t i = 0; i < expected->examples.size(); ++i) {
      EXPECT_EQ(resumed->examples[i].SerializeAsString(), expected->examples[i].SerializeAsString());
    }
    state = resumed->plan_after;
  }
  EXPECT_EQ(state.step(), 25);
}

TEST(BatchPlan, TasksShareTheTokensByWeight) {
  double real = 0;
  double synthetic = 0;
  for (const auto& example : all_examples({"stages.0.tasks=[{weight: 3}, {kind: robt}]", "train.batch_tokens=4000"})) {
    (example.has_synthesis() ? synthetic : real) += direction_of(example).target_length(example.sentence()) + 1;
  }
  EXPECT_NEAR(real / 20, 3000, 15);
  EXPECT_NEAR(synthetic / 20, 1000, 15);
}

TEST(BatchPlan, BackTranslationMakesZeroShotPairsAlongTrainedDirections) {
  EXPECT_THAT(routes("[{kind: robt}]"),
              ::testing::ElementsAre("en>de>fr", "en>de>no", "en>fr>de", "en>fr>no", "en>no>de", "en>no>fr"));
  EXPECT_THAT(routes("[{kind: robt, from: de, to: en}]"), ::testing::ElementsAre("fr>de>en", "no>de>en"));
}

TEST(BatchPlan, PublishedBackTranslationGoesIntoAnyOtherLanguage) {
  EXPECT_THAT(routes("[{kind: robt, origin: target, to: de}]"),
              ::testing::ElementsAre("de>en>de", "de>fr>de", "de>no>de"));
}

TEST(BatchPlan, RefusesTasksThatMatchNothing) {
  EXPECT_THAT([] { routes("[{to: xx}]"); }, refuses("xx"));
  EXPECT_THAT([] { routes("[{from: de, to: fr}]"); }, refuses("matches no training pair"));
  EXPECT_THAT([] { routes("[{kind: robt, from: de, to: de}]"); }, refuses("no third language"));
}

TEST(Dealing, EveryExampleGoesToOneRankAndSharesAreEven) {
  const Config config = toy_config({"train.batch_tokens=3000", "stages.0.tasks=[{kind: translate}, {kind: robt}]"});
  const std::vector<PlannedExample> examples = BatchPlan(config, toy_corpus()).next()->examples;
  for (const int ranks : {1, 3, 8, 1000}) {
    std::multiset<int> dealt;
    for (const Share& share : deal(examples, ranks, toy_corpus(), config.model())) {
      for (const PlannedExample& example : share.examples()) dealt.insert(example.index());
      const double fair = static_cast<double>(examples.size()) / ranks;
      EXPECT_NEAR(share.examples_size(), fair, 0.15 * fair + 2);
      EXPECT_NEAR(std::ranges::count_if(share.examples(), awaits_synthesis), fair / 2, 0.15 * fair + 1);
    }
    EXPECT_EQ(dealt.size(), examples.size());
    EXPECT_EQ(std::set(dealt.begin(), dealt.end()).size(), examples.size());
  }
}

TEST(Stages, TheRateWarmsUpHoldsAndDecays) {
  const Config linear = toy_config({"train.learning_rate=1", "stages=[{steps: 1000}, {steps: 100}]"});
  EXPECT_DOUBLE_EQ(learning_rate(linear, {0, 25}), 0.5);
  EXPECT_DOUBLE_EQ(learning_rate(linear, {0, 200}), 1);
  EXPECT_DOUBLE_EQ(learning_rate(linear, {0, 601}), 0.5);
  EXPECT_DOUBLE_EQ(learning_rate(linear, {1, 20}), 0.4);
  const Config noam = toy_config({"train={learning_rate: 1, warmup: 100, decay: inverse_sqrt}", "stages.0.steps=1000"});
  EXPECT_DOUBLE_EQ(learning_rate(noam, {0, 400}), 0.5);
}

TEST(Stages, OnlyAShortRunWithAnEndIsHurried) {
  const TrainConfig usual = toy_config({"stages.0.steps=2000"}).train();
  EXPECT_DOUBLE_EQ(usual.momentum(), 0.95);
  for (const char* unhurried : {"stages.0.steps=500000", "train.decay=none"}) {
    EXPECT_EQ(toy_config({unhurried}).train().learning_rate(), usual.learning_rate());
    EXPECT_EQ(toy_config({unhurried}).train().momentum(), usual.momentum());
  }
  const TrainConfig hurried = toy_config({"stages.0.steps=20"}).train();
  EXPECT_NEAR(hurried.learning_rate() / usual.learning_rate(), 1.4, 0.01);
  EXPECT_NEAR(hurried.momentum(), 0.85, 1e-9);
}

}  // namespace
}  // namespace gourmet::testing
