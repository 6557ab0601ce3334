#include <sys/stat.h>

#include <csignal>
#include <thread>

#include "common/random.h"
#include "common/stopwatch.h"
#include "tests/launch/toy_run.h"
#include "worker/saved_model.h"

namespace gourmet::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

const Arguments kEndless{"stages.0.steps=1000000", "train={decay: none, warmup: 10}"};
const std::string kRobt = "stages.0.tasks=[{kind: translate}, {kind: robt}]";

void wait_for_step(const ToyRun& run, double step) {
  run.wait_until([&](const nlohmann::json& line) { return line["step"] >= step; });
}

std::unique_ptr<Process> start_coordinator(const ToyRun& run) {
  auto coordinator = run.start(run.command({program("gourmet-coordinator")}));
  while (coordinator->running() && !FileLock::taken(run.folder() / "coordinator.lock"))
    std::this_thread::sleep_for(10ms);
  return coordinator;
}

Checkpoint newest(const ToyRun& run) { return Checkpoint::open(checkpoints_in(run.folder()).front()); }

Tensor weights(const ToyRun& run) { return load_model(newest(run), {})->parameters().values(); }

TEST(Pause, TheSignalSavesTheStepAndTheRunGoesOnAsIfUnbroken) {
  const ToyRun run(kEndless);
  const auto job = run.start(run.command({program("gourmet"), "train", "--ranks", "2"}));
  wait_for_step(run, 15);
  job->signal(SIGUSR1);
  EXPECT_EQ(job->wait(), 75);
  EXPECT_EQ(occurrences(run.errors(), "error"), 0) << run.errors();
  EXPECT_EQ(newest(run).step(), run.metrics().size());

  const std::string length = fmt::format("stages.0.steps={}", run.metrics().size() + 5);
  run.train(2, {length});
  const ToyRun unbroken(kEndless);
  unbroken.train(2, {length});
  EXPECT_EQ(run.column("loss"), unbroken.column("loss"));
}

TEST(Pause, ComesBeforeTheEndOfTheJobsTime) {
  const ToyRun toy(kEndless);
  EXPECT_EQ(run(toy.mpirun(2, {"job.minutes=0.03"})).status, 75);
  const int64_t first = newest(toy).step();
  const std::string end = fmt::format("SLURM_JOB_END_TIME={}", std::time(nullptr) + 6);
  EXPECT_THAT(run(toy.command({"env", end, program("gourmet-worker")})).err, HasSubstr("saved and paused"));
  EXPECT_GT(newest(toy).step(), first);
}

TEST(Checkpoints, TimeAloneBringsOne) {
  const ToyRun run({"checkpoint={minutes: 1e-9, keep: 100}"});
  run.train(2);
  EXPECT_EQ(checkpoints_in(run.folder()).size(), 20);
}

TEST(Watchdog, NamesAStoppedRankAndEndsAll) {
  for (const int rank : {0, 2}) {
    const ToyRun run(kEndless);
    const auto job = run.start(run.mpirun(3, {"coordinator.timeout=3"}));
    wait_for_step(run, 5);
    // Until each rank has had a pulse answered.
    std::this_thread::sleep_for(2s);
    const std::vector<pid_t> ranks = ranks_of(*job);
    kill(ranks.at(rank), SIGSTOP);
    EXPECT_NE(job->wait(), 0);
    EXPECT_EQ(occurrences(run.errors(), "error: "), 1) << run.errors();
    EXPECT_THAT(run.errors(), ContainsRegex(fmt::format("from rank {} \\(.+\\), [a-z -]+ at step [1-9]", rank)));
    EXPECT_FALSE(fs::exists(fmt::format("/proc/{}/exe", ranks[rank])));
  }
}

TEST(Watchdog, SparesAJobThatIsSuspendedWholeButNotOneWhoseCoordinatorHasDied) {
  const ToyRun run(kEndless);
  const auto coordinator = start_coordinator(run);
  const auto job = run.start(run.mpirun(2, {"coordinator.timeout=3"}));
  wait_for_step(run, 5);
  const auto signal_all = [&](int number) {
    for (const pid_t rank : ranks_of(*job)) kill(rank, number);
    coordinator->signal(number);
  };
  signal_all(SIGSTOP);
  std::this_thread::sleep_for(5s);
  signal_all(SIGCONT);
  std::this_thread::sleep_for(2s);
  ASSERT_TRUE(job->running()) << run.errors();

  coordinator->signal(SIGKILL);
  EXPECT_NE(job->wait(), 0);
  EXPECT_EQ(occurrences(run.errors(), "error: "), 1) << run.errors();
  EXPECT_THAT(run.errors(), HasSubstr("the coordinator has not answered"));
}

TEST(Watchdog, EndsAStartThatHangs) {
  const ToyRun toy;
  // Opening a pipe waits for a writer, as a dead file server would keep a reader waiting.
  const fs::path checkpoint = toy.folder() / "checkpoints/step-00000005";
  fs::create_directories(checkpoint);
  ASSERT_EQ(mkfifo((checkpoint / "manifest.json").c_str(), 0600), 0);
  const Outcome outcome = run(toy.mpirun(2, {"job.stall_timeout=1"}));
  EXPECT_NE(outcome.status, 0);
  EXPECT_EQ(occurrences(outcome.err, "error: "), 1) << outcome.err;
  EXPECT_THAT(outcome.err, ContainsRegex("rank 0 \\(.+\\) has been starting for 1 s"));
}

TEST(Faults, ARankThatRunsOutOfMemoryEndsAllAndIsNamed) {
  if (kSanitized) GTEST_SKIP() << "a sanitizer needs more than the limit";
  const ToyRun toy({"model.feed_forward=65536", "train.batch_tokens=20000"});
  Arguments command = toy.mpirun(1, {"train.micro_batch_tokens=100"});
  const Arguments cramped{":", "-n", "1", "prlimit", "--data=1500000000", program("gourmet-worker")};
  std::ranges::copy(toy.command(cramped, {"train.micro_batch_tokens=100000"}), std::back_inserter(command));
  const Outcome outcome = run(command);
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.err, ContainsRegex("rank 1 failed while computing gradients at step 1: there is no memory"));
}

TEST(Training, RanksMapTheCorpusAndKeepNoCopy) {
  const ToyRun run(kEndless);
  const auto job = run.start(run.mpirun(2));
  wait_for_step(run, 1);
  for (const pid_t rank : ranks_of(*job)) {
    EXPECT_THAT(read_file(fmt::format("/proc/{}/maps", rank)), ContainsRegex("r--s [^\n]*/de.en.h5\n"));
  }
}

TEST(Faults, ADamagedCorpusEndsTheRunBeforeItSaves) {
  const ToyRun toy;
  fs::copy(toy_corpus_folder(), toy.scratch / "corpus");
  std::string bytes = read_file(toy.scratch / "corpus/en.fr.h5");
  bytes[bytes.size() - 2] ^= 1;
  toy.scratch.write("corpus/en.fr.h5", bytes);
  const Outcome outcome = run(toy.mpirun(2, {"corpus=" + (toy.scratch / "corpus").string()}));
  EXPECT_NE(outcome.status, 0);
  EXPECT_EQ(occurrences(outcome.err, "en.fr.h5 differs from its checksum"), 1) << outcome.err;
  EXPECT_TRUE(list_checkpoints(RunFolder(toy.folder())).empty());
}

TEST(Faults, AMissingShardAndAFlippedBitAreFoundAndPassedOver) {
  const ToyRun run({"checkpoint.every=5"});
  run.train(2);
  const Tensor whole = weights(run);
  fs::remove(run.folder() / "checkpoints/step-00000020/rank-1.h5");
  std::string bytes = read_file(run.folder() / "checkpoints/step-00000015/rank-0.h5");
  bytes[bytes.size() / 2] ^= 4;
  run.scratch.write("run/checkpoints/step-00000015/rank-0.h5", bytes);
  EXPECT_EQ(occurrences(gourmet({"checkpoint", "verify", run.folder()}).out, "DAMAGED"), 2);
  EXPECT_THAT(run.train(2), HasSubstr("resuming at step 10"));
  EXPECT_TRUE(weights(run).equal(whole));
}

TEST(Faults, AFullDiskStopsTheRunAndLeavesTheLastCheckpoint) {
  const ToyRun toy({"checkpoint={every: 5, keep: 100}", "stages.0.steps=100"});
  // The small disk exists only for this shell, which copies out what is on it.
  const std::string script =
      R"(mkdir "$0" && mount -t tmpfs -o size=2500k none "$0" || exit 99; "$@"; s=$?; cp -r "$0" "$0-copy"; exit $s)";
  Arguments command{"unshare", "--user", "--map-root-user", "--mount", "sh", "-c", script, toy.folder()};
  if (run({"unshare", "--user", "--map-root-user", "--mount", "true"}).status != 0) GTEST_SKIP() << "needs namespaces";
  std::ranges::copy(toy.mpirun(2), std::back_inserter(command));
  const Outcome outcome = run(command);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(occurrences(outcome.err, "error: "), 1) << outcome.err;
  EXPECT_THAT(outcome.err, ContainsRegex("No space left|disk full"));
  EXPECT_EQ(occurrences(outcome.err, "\n"), occurrences(outcome.err.substr(0, 2000), "\n")) << outcome.err;

  fs::rename(toy.folder().string() + "-copy", toy.folder());
  EXPECT_EQ(gourmet({"checkpoint", "verify", toy.folder()}).status, 0);
  EXPECT_THAT(toy.train(2, {"stages.0.steps=40"}), HasSubstr("resuming at step"));
}

TEST(Faults, APoolWorkerComesBackFromAStopAndOutlivesARestart) {
  const ToyRun run({kEndless[0], kEndless[1], kRobt, "pool={threads: 1, max_staleness: 64}", "checkpoint.every=50"});
  const auto pool_grows = [&] {
    const double before = run.column("pool_tokens").back();
    run.wait_until([&](const nlohmann::json& line) { return line["pool_tokens"] > before + 1000; });
  };
  const auto worker = run.start(run.command({program("gourmet-worker"), "--backtranslate"}));
  auto job = run.start(run.mpirun(1));
  wait_for_step(run, 60);
  pool_grows();
  worker->signal(SIGSTOP);
  wait_for_step(run, run.column("step").back() + 100);
  worker->signal(SIGCONT);
  pool_grows();

  kill(ranks_of(*job).at(0), SIGKILL);
  job->wait();
  const double lost = run.column("step").back();
  job = run.start(run.mpirun(1));
  wait_for_step(run, lost + 1);
  pool_grows();
  EXPECT_THAT(run.column("pool_staleness"), ::testing::Each(::testing::AllOf(::testing::Ge(0), ::testing::Le(64))));
}

/// One killing, at a moment and of a process that depend on the round. Returns whether it hit a run that was under way.
bool kill_at_random(const ToyRun& run, RandomKey key, bool with_pool, int steps) {
  enum Victim { kFirstRank, kSecondRank, kCoordinator, kPoolWorker };
  const auto victim = static_cast<int>(key.with("victim").below(with_pool ? 4 : 3));
  const auto coordinator = victim == kCoordinator ? start_coordinator(run) : nullptr;
  const auto worker = with_pool ? run.start(run.command({program("gourmet-worker"), "--backtranslate"})) : nullptr;
  const auto job = run.start(run.mpirun(2, {"coordinator.timeout=2"}));
  wait_for_step(run, 1 + static_cast<double>(key.with("step").below(steps * 3 / 4)));
  std::this_thread::sleep_for(std::chrono::microseconds(key.with("moment").below(10000)));
  const std::vector<pid_t> ranks = ranks_of(*job);
  if (ranks.size() < 2) return false;
  kill(victim == kCoordinator ? coordinator->id() : victim == kPoolWorker ? worker->id() : ranks[victim], SIGKILL);
  const int status = job->wait();
  if (victim == kPoolWorker) {
    EXPECT_EQ(status, 0) << run.errors();
  }
  return true;
}

// A checkpoint at every other step keeps one under way most of the time. scripts/soak sets the rounds.
TEST(Soak, KilledRunsEndAsUnbrokenOnesDo) {
  constexpr int kSteps = 100;
  const char* asked = std::getenv("GOURMET_SOAK_ROUNDS");
  const int64_t rounds = asked != nullptr ? std::stoll(asked) : 3;
  const Arguments options{fmt::format("stages.0.steps={}", kSteps), kRobt, "checkpoint.every=2",
                          "pool={threads: 1, max_staleness: 32}"};
  const ToyRun unbroken(options);
  unbroken.train(2);
  const CheckpointManifest expected = newest(unbroken).manifest;
  int hits = 0;
  for (int64_t round = 1; round <= rounds; ++round) {
    SCOPED_TRACE(fmt::format("round {}", round));
    const bool with_pool = round % 3 == 0;
    const ToyRun run(options);
    hits += kill_at_random(run, RandomKey(round), with_pool, kSteps);
    run.train(2);
    const Checkpoint last = newest(run);
    last.verify();
    ASSERT_EQ(run.column("step"), unbroken.column("step"));
    for (const auto& [name, drawn] : expected.plan().cursors())
      ASSERT_EQ(last.manifest.plan().cursors().at(name), drawn);
    ASSERT_TRUE(with_pool || weights(run).equal(weights(unbroken)));
  }
  EXPECT_GT(hits, rounds / 2);
}

}  // namespace
}  // namespace gourmet::testing
