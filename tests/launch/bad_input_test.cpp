#include "tests/launch/toy_run.h"

namespace gourmet::testing {
namespace {

using ::testing::HasSubstr;

void expect_one_message(const Outcome& outcome, const std::string& cause) {
  EXPECT_NE(outcome.status, 0);
  EXPECT_EQ(occurrences(outcome.err, "error: "), 1) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr(cause));
}

std::map<fs::path, std::string> contents(const fs::path& folder) {
  std::map<fs::path, std::string> files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files[entry.path()] = file_checksum(entry.path());
  }
  return files;
}

TEST(BadInput, GetsOneMessageHoweverManyRanksAndWritesNothing) {
  const ToyRun toy;
  expect_one_message(run(toy.mpirun(3, {"train.batch_token=5"})), "unknown key 'train.batch_token'");
  expect_one_message(run(toy.mpirun(3, {"stages.0.tasks=[{to: xx}]"})), "xx");
  expect_one_message(run(toy.mpirun(3, {"corpus=absent"})), "absent");
  expect_one_message(run(toy.command({program("gourmet"), "train", "--ranks", "2", "--pool", "2"}, {"model.heads=5"})),
                     "model.heads");
  expect_one_message(gourmet({"train", toy.scratch / "absent.yaml"}), "absent.yaml");
  EXPECT_FALSE(fs::exists(toy.folder()));
}

TEST(BadInput, AChangedCorpusOrModelLeavesTheRunAsItWasAndInitFineTunes) {
  const ToyRun toy({"stages.0.steps=100"});
  toy.train(1);
  write_toy_text(toy.scratch / "text", 2);
  const std::string changed = toy.scratch / "changed";
  ASSERT_EQ(gourmet({"prepare", toy.scratch / "text", "--out", changed, "--vocab", toy_corpus_folder()}).status, 0);

  const auto before = contents(toy.folder());
  expect_one_message(run(toy.mpirun(2, {"corpus=" + changed})), "init: ");
  expect_one_message(run(toy.mpirun(2, {"model.width=64"})), "model.width is 64, but the weights were trained with 32");
  expect_one_message(run(toy.mpirun(2, {"train.optimizer=adamw"})), "another train.optimizer");
  EXPECT_EQ(contents(toy.folder()), before);

  const ToyRun child({"corpus=" + changed, "init=" + toy.folder().string(), "stages.0.steps=1"});
  child.train(2);
  EXPECT_NEAR(child.column("loss").front(), toy.column("loss").back(), 0.4);
  EXPECT_LT(child.column("loss").front(), toy.column("loss").front() - 1);
}

TEST(BadInput, ARunFolderHasOneOwner) {
  const ToyRun toy({"stages.0.steps=100000"});
  const auto first = toy.start(toy.mpirun(1));
  toy.wait_until([](const nlohmann::json&) { return true; });
  expect_one_message(run(toy.mpirun(2)), "another job is training");
  EXPECT_THAT(gourmet({"status", toy.folder()}).out, HasSubstr("running"));
  EXPECT_TRUE(first->running());
}

TEST(BadInput, AnotherToolsFolderIsLeftAlone) {
  const ToyRun toy;
  toy.scratch.write("run/metrics.jsonl", "{}\n");
  const auto before = contents(toy.folder());
  expect_one_message(run(toy.mpirun(2)), "not from a Gourmet run");
  EXPECT_EQ(contents(toy.folder()), before);
}

TEST(BadInput, PlainSrunIsRefused) {
  const ToyRun toy;
  expect_one_message(run(toy.command({"env", "SLURM_STEP_NUM_TASKS=2", "SLURM_PROCID=0", program("gourmet-worker")})),
                     "--mpi=pmix");
}

TEST(BadInput, CommandsNameWhatIsMissing) {
  const Scratch scratch;
  expect_one_message(gourmet({"translate", scratch.path(), "--to", "de"}), "no intact checkpoint");
  expect_one_message(gourmet({"status", scratch.path()}), "no run has started");
  expect_one_message(gourmet({"checkpoint", "verify", scratch.path()}), "no checkpoints");
  expect_one_message(gourmet({"score", scratch.write("reference", "a\nb\n")}, "a\n"), "2");
  expect_one_message(gourmet({"prepare", scratch.write("train.de", "a\nb\n"), scratch.write("train.en", "a\n"), "--out",
                              scratch / "out"}),
                     "train.en");
  EXPECT_FALSE(fs::exists(scratch / "out"));
}

}  // namespace
}  // namespace gourmet::testing
