#include "tests/launch/toy_run.h"
#include "tests/support/devices.h"

namespace gourmet::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

const Arguments kOnGpu{"device=cuda", "precision=bf16", "model.width=64", "train={decay: none, warmup: 10}"};

/// Two ranks on loopback. NCCL lets them share a GPU only if it takes them for two hosts.
Arguments two_ranks(const Arguments& program) {
  Arguments command{testing::program("mpirun"), "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"};
  for (const std::string host : {"first", "second"}) {
    if (host == "second") command.emplace_back(":");
    command.insert(command.end(),
                   {"-n", "1", "env", "NCCL_HOSTID=" + host, "NCCL_SOCKET_IFNAME=lo", "NCCL_IB_DISABLE=1"});
    command.insert(command.end(), program.begin(), program.end());
  }
  return command;
}

TEST(Doctor, MapsTheRanksAndChecksOpsAndCollectives) {
  const Outcome outcome = run(two_ranks({program("gourmet"), "doctor", "--device", "cpu"}));
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_EQ(occurrences(outcome.out, "  none\n"), 2);
  EXPECT_GE(occurrences(outcome.out, "   ok\n"), 46);
  EXPECT_THAT(outcome.out, HasSubstr("MPI on 2 ranks"));
}

class OnCUDA : public ::testing::Test {
 protected:
  void SetUp() override { GOURMET_SKIP_WITHOUT(at::kCUDA); }
};

TEST_F(OnCUDA, TwoRanksOverNcclAgreeWithOne) {
  // Wide enough for several buckets, so that exchanges start during the backward pass. bf16 replays graphs; fp32 does
  // not.
  for (const auto& [setting, tolerance] : {std::pair{"precision=fp32", 1e-3},
                                           {"precision=bf16", 3e-2},
                                           {"train={exchange: all_reduce, recompute: true}", 3e-2}}) {
    const Arguments options{setting, "model={width: 256, heads: 4, feed_forward: 4096}", "stages.0.steps=12",
                            "train={batch_tokens: 600, learning_rate: 1e-3}"};
    const ToyRun one(kOnGpu);
    one.train(1, options);
    const ToyRun two(kOnGpu);
    Arguments worker = two.command({program("gourmet-worker")}, options);
    worker.emplace_back("train.micro_batch_tokens=300");
    const Outcome outcome = run(two_ranks(worker));
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(two.column("loss"), Pointwise(DoubleNear(tolerance), one.column("loss")));
    EXPECT_THAT(two.column("gradient_norm"), Pointwise(DoubleNear(10 * tolerance), one.column("gradient_norm")));
  }
}

TEST_F(OnCUDA, AResumedRunRepeatsAnUnbrokenOneBitForBit) {
  const std::string robt = "stages.1={steps: 10, tasks: [{kind: translate}, {kind: robt}]}";
  const ToyRun unbroken(kOnGpu);
  unbroken.train(1, {robt, "checkpoint.every=5"});
  const std::vector<double> losses = unbroken.column("loss");
  fs::remove_all(unbroken.folder() / "checkpoints/step-00000030");
  EXPECT_THAT(unbroken.train(1, {robt}), HasSubstr("resuming at step 25"));
  EXPECT_EQ(unbroken.column("loss"), losses);
}

TEST_F(OnCUDA, ACheckpointMovesToTheCpuAndBack) {
  const ToyRun moved(kOnGpu);
  moved.train(1, {"stages.0.steps=10"});
  EXPECT_THAT(moved.train(2, {"stages.0.steps=20", "device=cpu", "precision=fp32"}), HasSubstr("resuming at step 10"));
  EXPECT_THAT(moved.train(1, {"stages.0.steps=30"}), HasSubstr("resuming at step 20"));
  const ToyRun on_cpu(kOnGpu);
  on_cpu.train(1, {"stages.0.steps=30", "device=cpu", "precision=fp32"});
  EXPECT_THAT(moved.column("loss"), Pointwise(DoubleNear(0.05), on_cpu.column("loss")));
}

TEST_F(OnCUDA, RunningOutOfMemoryShrinksTheMicroBatch) {
  const Arguments options{"model={width: 512, heads: 8, feed_forward: 32768}", "stages.0.steps=3",
                          "train={batch_tokens: 30000, micro_batch_tokens: 100000}"};
  const ToyRun roomy(kOnGpu);
  roomy.train(1, options);
  const ToyRun cramped(kOnGpu);
  const Outcome outcome = run(cramped.command(
      {"env", "PYTORCH_ALLOC_CONF=per_process_memory_fraction:0.06", program("gourmet-worker")}, options));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("ran out of GPU memory"));
  EXPECT_THAT(cramped.column("loss"), Pointwise(DoubleNear(0.02), roomy.column("loss")));
}

TEST_F(OnCUDA, PatienceEndsAStageThatWasPreparedAhead) {
  const Arguments options{"stages=[{steps: 1000, patience: 2, learning_rate: 0}, {steps: 3}]", "validation.every=4"};
  const ToyRun on_gpu(kOnGpu);
  EXPECT_THAT(on_gpu.train(1, options), HasSubstr("stops early"));
  const ToyRun on_cpu(options);
  on_cpu.train(1);
  EXPECT_EQ(on_gpu.column("target_tokens"), on_cpu.column("target_tokens"));
}

}  // namespace
}  // namespace gourmet::testing
