#include "coordinator/batch_plan.h"

#include <cmath>
#include <ranges>
#include <set>

#include "coordinator/dealing.h"
#include "coordinator/stages.h"
#include "tests/support/toy_config.h"

namespace gourmet::testing {
namespace {

const Direction& direction_of(const PlannedExample& example) {
  return toy_corpus().directions(Split::train)[example.direction];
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
    result.insert(fmt::format("{}>{}>{}",
                              codes[example.synthesis == Synthesis::source_from_target ? pair.target() : pair.source()],
                              codes[example.language], codes[pair.target()]));
  }
  return result;
}

TEST(BatchPlan, APivotTaskMakesItsOneDirectionFromBothSidesInTheShareAskedFor) {
  const std::string task = "{kind: pivot, from: de, to: fr, model: teacher, forward: 0.25}";
  EXPECT_THAT(routes(task), ::testing::ElementsAre("en>de>fr", "en>fr>de"));
  const auto examples = all_examples({"stages.0.tasks=" + task, "train.batch_tokens=2000"});
  const Language french = toy_corpus().vocabulary().language("fr");
  for (const PlannedExample& example : examples) ASSERT_EQ(example.is_turned(), example.language == french);
  EXPECT_NEAR(std::ranges::count_if(examples, &PlannedExample::is_turned) / (1.0 * examples.size()), 0.25, 0.02);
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
    drawn.push_back(example.sentence);
  ASSERT_GE(drawn.size(), 200);
  const std::vector first(drawn.begin(), drawn.begin() + 100);
  const std::vector second(drawn.begin() + 100, drawn.begin() + 200);
  EXPECT_EQ(std::set(first.begin(), first.end()).size(), 100);
  EXPECT_TRUE(std::ranges::is_permutation(first, second));
  EXPECT_NE(first, second);
}

TEST(Shuffle, IsOnePermutationHoweverItIsAskedFor) {
  const int64_t window = shuffle_window(198);
  for (uint64_t seed = 1; seed <= 6; ++seed) {
    const RandomKey key(seed);
    const auto size = static_cast<int64_t>(seed == 1 ? 3 * window : 1 + key.below(6 * window));
    const auto whole = [&](int64_t at_once) {
      std::vector<uint64_t> all;
      while (std::ssize(all) < size)
        std::ranges::copy(shuffled(key, std::ssize(all), at_once, size, window), std::back_inserter(all));
      return all;
    };
    std::vector<uint64_t> order = whole(77);
    EXPECT_TRUE(order == whole(size));
    std::ranges::sort(order);
    EXPECT_TRUE(std::ranges::equal(order, std::views::iota(uint64_t{0}, static_cast<uint64_t>(size))));
  }
}

TEST(Shuffle, ReadsFewChunksAtATimeFromAllOverALargeDirection) {
  constexpr int64_t kSize = 1'000'000;
  const int64_t window = shuffle_window(198);
  const auto chunks_of = [&](uint64_t seed, int64_t first, int64_t count) {
    std::set<int64_t> chunks;
    for (const int64_t sentence : shuffled(RandomKey(seed), first, count, kSize, window))
      chunks.insert(sentence / kChunkSentences);
    return chunks;
  };
  const std::set<int64_t> whole_window = chunks_of(1, window, window);
  EXPECT_EQ(whole_window.size(), window / kChunkSentences);
  EXPECT_GT(*whole_window.rbegin() - *whole_window.begin(), kSize / kChunkSentences / 2);
  EXPECT_EQ(chunks_of(1, window, 300), whole_window);
  EXPECT_NE(chunks_of(2, window, 300), whole_window);
}

TEST(BatchPlan, GoesOnFromAnySavedState) {
  const Config config = toy_config({"stages.1={steps: 5, tasks: [{kind: translate}, {kind: robt}]}"});
  BatchPlan unbroken(config, toy_corpus());
  PlanState state;
  while (const auto expected = unbroken.next()) {
    const auto resumed = BatchPlan(config, toy_corpus(), state).next();
    EXPECT_TRUE(resumed->examples == expected->examples);
    state = resumed->plan_after;
  }
  EXPECT_EQ(state.step(), 25);
}

TEST(BatchPlan, SeeksToAStepThatNoReplayCouldReach) {
  constexpr int64_t kFar = 1'000'000'000'000'000;
  PlanState state;
  state.set_step(kFar);
  state.set_stage_step(kFar);
  (*state.mutable_cursors())["translate de>en"] = kFar;
  const auto step = BatchPlan(toy_config({"stages.0.steps=2e15"}), toy_corpus(), state).next();
  EXPECT_EQ(step->step(), kFar + 1);
  EXPECT_GT(step->plan_after.cursors().at("translate de>en"), kFar);
}

TEST(BatchPlan, TasksShareTheTokensByWeight) {
  double real = 0;
  double synthetic = 0;
  for (const auto& example : all_examples({"stages.0.tasks=[{weight: 3}, {kind: robt}]", "train.batch_tokens=4000"})) {
    (example.is_synthetic() ? synthetic : real) += direction_of(example).target_length(example.sentence) + 1;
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

TEST(BatchPlan, AShortLaterStageHasAFixedTeacherAndTurnsHalfItsPairsRound) {
  const auto turned_share = [](const std::string& stage) {
    const auto examples = all_examples({"stages.1=" + stage, "train.batch_tokens=2000"});
    return static_cast<double>(std::ranges::count_if(examples, &PlannedExample::is_turned)) /
           static_cast<double>(std::ranges::count_if(examples, &PlannedExample::is_synthetic));
  };
  EXPECT_NEAR(turned_share("{steps: 20, tasks: [{kind: robt}]}"), 0.5, 0.03);
  EXPECT_NEAR(turned_share("{steps: 20, tasks: [{kind: robt, forward: 0.2}]}"), 0.2, 0.03);
  EXPECT_EQ(turned_share("{steps: 21, tasks: [{kind: robt}]}"), 0);
  EXPECT_EQ(turned_share("{steps: 20, tasks: [{kind: robt, origin: target}]}"), 0);
  // Turned round, these would go into other languages than the task's.
  EXPECT_EQ(turned_share("{steps: 20, tasks: [{kind: robt, to: de}]}"), 0);
  EXPECT_THAT([] { toy_config({"stages.0.teacher=fixed"}); }, refuses("is the first"));
  EXPECT_THAT([] { toy_config({"stages.0.tasks=[{forward: 1}]"}); }, refuses("or a robt task"));
}

TEST(BatchPlan, RefusesTasksThatMatchNothing) {
  EXPECT_THAT([] { routes("[{to: xx}]"); }, refuses("xx"));
  EXPECT_THAT([] { routes("[{from: de, to: fr}]"); }, refuses("matches no training pair"));
  EXPECT_THAT([] { routes("[{kind: robt, from: de, to: de}]"); }, refuses("no third language"));
}

TEST(Dealing, EveryExampleGoesToOneRankAndSharesAreEven) {
  const Config config = toy_config({"train.batch_tokens=3000", "stages.0.tasks=[{kind: translate}, {kind: robt}]"});
  const PlannedStep step = *BatchPlan(config, toy_corpus()).next();
  const std::vector<PlannedExample>& examples = step.examples;
  for (const int ranks : {1, 3, 8, 1000}) {
    std::multiset<uint32_t> dealt;
    for (const Share& share : deal(step, ranks, toy_corpus(), config.model())) {
      const std::vector<DealtExample> own = unpack(share.examples(), toy_corpus());
      for (const ExampleRecord& example : own) {
        dealt.insert(example.index);
        EXPECT_TRUE(example == examples.at(example.index));
      }
      const double fair = static_cast<double>(examples.size()) / ranks;
      EXPECT_NEAR(own.size(), fair, 0.15 * fair + 2);
      EXPECT_NEAR(std::ranges::count_if(own, &DealtExample::awaits_synthesis), fair / 2, 0.15 * fair + 1);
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
  const Config level = toy_config({"train.decay=inverse_sqrt", "stages.1={steps: 9, learning_rate: 1, decay: none}"});
  EXPECT_DOUBLE_EQ(learning_rate(level, {1, 9}), 1);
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
