#include <csignal>

#include "tests/launch/toy_run.h"

namespace gourmet::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

const std::string kRobtStage = "stages.1={steps: 10, tasks: [{kind: translate}, {kind: robt}]}";

std::vector<std::string> checkpoint_names(const ToyRun& run) {
  std::vector<std::string> names;
  for (const fs::path& path : fs::directory_iterator(run.folder() / "checkpoints")) names.push_back(path.filename());
  std::ranges::sort(names);
  return names;
}

/// A constant rate, so that a run's first steps do not depend on its length.
const std::string kConstantRate = "train={decay: none, warmup: 10}";

/// Kills one of two ranks with SIGKILL, some steps on. Returns an override that ends the stage a little after that.
std::string crash(const ToyRun& run, int steps) {
  const size_t goal = run.metrics().size() + steps;
  const auto job = run.start(run.mpirun(2, {"stages.0.steps=100000"}));
  run.wait_until([&](const nlohmann::json& line) { return line["step"] >= goal; });
  kill(ranks_of(*job).at(1), SIGKILL);
  EXPECT_NE(job->wait(), 0);
  return fmt::format("stages.0.steps={}", run.metrics().size() + 20);
}

TEST(Training, OneTwoAndThreeRanksAgreeWithDropoutOn) {
  for (const std::string optimizer : {"train.optimizer=muon", "train.optimizer=adamw"}) {
    const Arguments options{optimizer, "model={attention_dropout: 0.1, activation_dropout: 0.1}",
                            "validation.every=20"};
    const ToyRun one(options);
    one.train(1);
    ASSERT_EQ(one.metrics().size(), 20);
    for (const int ranks : {2, 3}) {
      const ToyRun several(options);
      several.train(ranks, {"train.micro_batch_tokens=70"});
      EXPECT_THAT(several.column("loss"), Pointwise(DoubleNear(2e-4), one.column("loss")));
      EXPECT_EQ(several.column("target_tokens"), one.column("target_tokens"));
      EXPECT_NEAR(several.metrics(true).at(0)["validation"]["loss"], one.metrics(true).at(0)["validation"]["loss"],
                  2e-4);
    }
  }
}

TEST(Training, AllReduceAgreesWithTheExchangeByOwners) {
  for (const std::string precision : {"precision=fp32", "precision=bf16"}) {
    const ToyRun owners({precision, "train.average_steps=4", "validation.every=10"});
    const ToyRun everyone({precision, "train={average_steps: 4, exchange: all_reduce}", "validation.every=10"});
    owners.train(3);
    everyone.train(3);
    EXPECT_THAT(everyone.column("loss"),
                Pointwise(DoubleNear(precision == "precision=fp32" ? 2e-4 : 2e-2), owners.column("loss")));
  }
}

TEST(Training, RecomputationChangesNothingButTheWork) {
  const ToyRun kept({"model={dlcl: true, attention_dropout: 0.1}"});
  const ToyRun recomputed({"model={dlcl: true, attention_dropout: 0.1}", "train.recompute=true"});
  kept.train(2);
  recomputed.train(2);
  EXPECT_THAT(recomputed.column("loss"), Pointwise(DoubleNear(1e-4), kept.column("loss")));
  EXPECT_GT(recomputed.column("flops").back(), 1.1 * kept.column("flops").back());
}

TEST(Training, RanksWithEmptySharesAndTwoThreadsAgreeToo) {
  const Arguments options{"train.batch_tokens=1", "stages.0.steps=8", "validation={every: 8, sentences: 1}"};
  const ToyRun one(options);
  const ToyRun three(options);
  one.train(1, {"threads=2"});
  three.train(3);
  EXPECT_THAT(three.column("loss"), Pointwise(DoubleNear(1e-3), one.column("loss")));
}

TEST(Resume, AfterSigkillRepeatsAnUnbrokenRunBitForBit) {
  const Arguments options{kConstantRate, kRobtStage, "checkpoint.every=7", "validation.every=20",
                          "train.average_steps=20"};
  const ToyRun broken(options);
  crash(broken, 30);
  const std::string length = crash(broken, 30);
  EXPECT_THAT(broken.train(2, {length}), HasSubstr("resuming at step"));
  const ToyRun unbroken(options);
  unbroken.train(2, {length});
  EXPECT_EQ(broken.column("step"), unbroken.column("step"));
  EXPECT_EQ(broken.column("loss"), unbroken.column("loss"));
  EXPECT_EQ(broken.metrics(true), unbroken.metrics(true));
}

TEST(Resume, AfterSigkillOnOtherRanksAgreesToRounding) {
  const Arguments options{kConstantRate, "checkpoint.every=5", "train.learning_rate=1e-3"};
  for (const int ranks : {1, 3}) {
    const ToyRun broken(options);
    const std::string length = crash(broken, 25);
    EXPECT_THAT(broken.train(ranks, {length}), HasSubstr("resuming at step"));
    const ToyRun unbroken(options);
    unbroken.train(2, {length});
    EXPECT_THAT(broken.column("loss"), Pointwise(DoubleNear(1e-3), unbroken.column("loss")));
  }
}

TEST(Resume, AtOnceAfterTheLauncherIsKilled) {
  const ToyRun run({"checkpoint.every=5"});
  const auto job = run.start(run.mpirun(2, {"stages.0.steps=100000"}));
  run.wait_until([](const nlohmann::json& line) { return line["step"] >= 25; });
  job->signal(SIGKILL);
  job->wait();
  run.train(2);
  EXPECT_FALSE(FileLock::taken(run.folder() / "trainer.lock"));
}

TEST(Resume, FallsBackFromADamagedCheckpointAndSaysSo) {
  const ToyRun run({"checkpoint={every: 5, keep: 2}", "precision=bf16"});
  run.train(2);
  EXPECT_THAT(checkpoint_names(run), ::testing::ElementsAre("step-00000015", "step-00000020"));
  const std::vector<double> losses = run.column("loss");
  EXPECT_EQ(gourmet({"checkpoint", "verify", run.folder()}).status, 0);

  fs::resize_file(run.folder() / "checkpoints/step-00000020/rank-1.h5", 1000);
  const Outcome verdict = gourmet({"checkpoint", "verify", run.folder()});
  EXPECT_NE(verdict.status, 0);
  EXPECT_THAT(verdict.out, HasSubstr("rank-1.h5 has 1000 bytes"));

  const std::string messages = run.train(2);
  EXPECT_EQ(occurrences(messages, "falling back"), 1);
  EXPECT_THAT(messages, HasSubstr("resuming at step 15"));
  EXPECT_EQ(run.column("loss"), losses);
  EXPECT_EQ(gourmet({"checkpoint", "verify", run.folder()}).status, 0);
}

TEST(Resume, InsideAStageBringsBackItsFixedTeacher) {
  const ToyRun run({kRobtStage, "checkpoint={every: 5, keep: 2}", "train.average_steps=5"});
  run.train(2);
  const std::vector<double> losses = run.column("loss");
  fs::remove_all(run.folder() / "checkpoints/step-00000030");
  EXPECT_THAT(run.train(2), HasSubstr("resuming at step 25"));
  EXPECT_EQ(run.column("loss"), losses);

  fs::remove_all(run.folder() / "checkpoints/step-00000030");
  fs::remove_all(run.folder() / "checkpoints/step-00000020");
  EXPECT_EQ(occurrences(run.train(2), "teacher is now the model as it resumes"), 1);
  EXPECT_NE(run.column("loss"), losses);
}

TEST(Stages, OneAppendedToAFinishedRunContinuesIt) {
  const ToyRun at_once({kRobtStage});
  at_once.train(1);
  const ToyRun in_turn;
  in_turn.train(1);
  EXPECT_THAT(in_turn.train(1), HasSubstr("has finished"));
  in_turn.train(1, {kRobtStage});
  EXPECT_EQ(in_turn.column("loss"), at_once.column("loss"));
  EXPECT_GT(in_turn.column("synthetic_tokens").back(), 500);
}

TEST(Stages, PatienceEndsAStageAndTheBestCheckpointStays) {
  // At a rate of zero, no validation beats the first.
  const ToyRun run({"stages=[{steps: 1000, patience: 2, learning_rate: 0}, {steps: 3}]", "validation.every=4",
                    "checkpoint={every: 1, keep: 1}"});
  EXPECT_THAT(run.train(2), HasSubstr("stops early"));
  EXPECT_EQ(run.column("step").size(), 15);
  EXPECT_EQ(run.metrics().back()["stage"], "stage-2");
  EXPECT_THAT(checkpoint_names(run), ::testing::ElementsAre("step-00000004", "step-00000012", "step-00000015"));
}

TEST(Resume, RemembersHowMuchPatienceIsLeft) {
  const ToyRun run(
      {"stages.0={steps: 1000, patience: 3, learning_rate: 0}", "validation.every=4", "checkpoint.every=12"});
  run.train(1);
  ASSERT_EQ(run.metrics().size(), 16);
  fs::remove_all(run.folder() / "checkpoints/step-00000016");
  EXPECT_THAT(run.train(2), HasSubstr("resuming at step 12"));
  EXPECT_EQ(run.metrics().size(), 16);
}

TEST(Training, DivergenceStopsTheRunAndIsNeverSaved) {
  const ToyRun run({"stages.1={steps: 100, learning_rate: 1e30}", "checkpoint.every=5"});
  const Outcome outcome = testing::run(run.mpirun(2));
  EXPECT_NE(outcome.status, 0);
  EXPECT_EQ(occurrences(outcome.err, "has diverged"), 1) << outcome.err;
  EXPECT_EQ(checkpoint_names(run).back(), "step-00000020");
}

TEST(Training, AStandaloneCoordinatorServesTheSamePlanAndThenExits) {
  const ToyRun hosted;
  hosted.train(2);
  const ToyRun apart;
  const auto coordinator = apart.start(apart.command({program("gourmet-coordinator")}));
  while (coordinator->running() && !fs::exists(apart.folder() / "coordinator.json")) usleep(10000);
  apart.train(2);
  EXPECT_EQ(coordinator->wait(), 0) << apart.errors();
  EXPECT_EQ(apart.column("loss"), hosted.column("loss"));
}

TEST(Pool, WorkersComeAndGoWithoutChangingProgressOrTheRatio) {
  const Arguments options{"stages.0={steps: 100000, tasks: [{kind: translate}, {kind: robt}]}",
                          "pool={threads: 1, max_staleness: 64}"};
  const ToyRun run(options);
  const Arguments worker = run.command({program("gourmet-worker"), "--backtranslate"});
  const auto pool_grows = [&] {
    const double before = run.column("pool_tokens").back();
    run.wait_until([&](const nlohmann::json& line) { return line["pool_tokens"] > before + 2000; });
  };
  const auto steps_go_by = [&](int steps) {
    const double before = run.column("step").back();
    run.wait_until([&](const nlohmann::json& line) { return line["step"] > before + steps; });
  };

  auto job = run.start(run.mpirun(2));
  run.wait_until([](const nlohmann::json& line) { return line["step"] > 5; });
  EXPECT_EQ(run.column("pool_tokens").back(), 0);
  const auto first = run.start(worker);
  pool_grows();
  first->signal(SIGKILL);
  steps_go_by(40);
  const double when_dead = run.column("pool_tokens").back();
  steps_go_by(10);
  EXPECT_EQ(run.column("pool_tokens").back(), when_dead);
  const auto second = run.start(worker);
  pool_grows();
  job.reset();

  const ToyRun alone(options);
  alone.train(1, {fmt::format("stages.0.steps={}", run.metrics().size())});
  for (const char* key : {"step", "target_tokens", "synthetic_tokens"})
    EXPECT_EQ(run.column(key), alone.column(key)) << key;
}

TEST(Pool, AWorkerWaitsForTheRunAndLeavesWithIt) {
  const ToyRun run({"stages=[{steps: 400}, {steps: 400, tasks: [{kind: robt}]}]", "pool.threads=1"});
  const auto worker = run.start(run.command({program("gourmet-worker"), "--backtranslate"}));
  run.train(1);
  EXPECT_EQ(worker->wait(), 0) << run.errors();
  EXPECT_GT(run.column("pool_tokens").back(), 0);
}

}  // namespace
}  // namespace gourmet::testing
