#include "sharding/optimizer.h"

#include <ATen/ops/linalg_svd.h>

#include "common/random.h"
#include "sharding/checkpoint_folder.h"
#include "sharding/optimizer_check.h"
#include "sharding/orthogonalize.h"
#include "tests/support/devices.h"

namespace gourmet::testing {
namespace {

double distance(const Tensor& a, const Tensor& b) { return a.sub(b).abs().max().item<double>(); }

struct SmallModel {
  SmallModel() {
    parameters.declare("table", {70, 9}, {Initial::Kind::uniform, 1});
    for (int i = 0; i < 5; ++i)
      parameters.declare(fmt::format("matrix{}", i), {8 + 4 * i, 16}, {Initial::Kind::uniform, 1}).hidden = true;
    parameters.declare("bias", {5}, {Initial::Kind::uniform, 1});
    parameters.allocate({});
    parameters.allocate_gradients();
    parameters.initialize(1);
  }

  Parameters parameters;
};

TEST(Orthogonalize, KeepsSingularVectorsAndEvensOutTheValues) {
  for (const auto& [rows, columns] : {std::pair{24, 24}, {16, 70}, {70, 16}, {300, 300}, {400, 200}}) {
    const auto [u, unused, vt] = at::linalg_svd(check_noise({rows, columns}, 1), false);
    std::vector<float> values(u.size(1));
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = static_cast<float>(1e-4 * std::pow(0.02, 1.0 * i / (values.size() - 1)));
    const Tensor result = orthogonalize(u.mul(upload(values, at::kCPU)).mm(vt));
    const Tensor in_same_basis = u.t().mm(result).mm(vt.t());
    EXPECT_LT(distance(in_same_basis, in_same_basis.diagonal().diag()), 2e-3);
    EXPECT_LT(in_same_basis.diagonal().sub(1).abs().max().item<double>(), 0.4);
  }
  EXPECT_EQ(orthogonalize(at::zeros({4, 8})).abs().max().item<double>(), 0);
}

using EveryDevice = ::testing::TestWithParam<std::tuple<int, at::DeviceType, at::ScalarType>>;

TEST_P(EveryDevice, OptimizersMatchTheTextbookUpdates) {
  const auto& [unused, device, type] = GetParam();
  GOURMET_SKIP_WITHOUT(device);
  for (const OpError& error : check_optimizers(compute_on(device, type))) {
    EXPECT_TRUE(error.passes()) << error.op << ": " << error.value;
  }
}

// A gradient of rank one puts a singular value at the very edge of the range that the iteration is made for.
TEST_P(EveryDevice, OrthogonalizationStaysBoundedAtLowRank) {
  const auto& [unused, device, type] = GetParam();
  GOURMET_SKIP_WITHOUT(device);
  for (int seed = 0; seed < 12; ++seed) {
    const int rank = 1 + seed % 3;
    const Tensor matrix = check_noise({96, rank}, seed).mm(check_noise({rank, 200}, seed + 100));
    const Tensor result = orthogonalize(matrix.to(compute_on(device, type).options())).to(at::kCPU, at::kFloat);
    EXPECT_NEAR(std::get<1>(at::linalg_svd(result, false))[0].item<double>(), 1, 0.5);
  }
}

INSTANTIATE_TEST_SUITE_P(, EveryDevice, on_every_device(::testing::Values(0)), kNameByDevice);

TEST(Optimizer, MovesLanguageMapsAtTheirShareOfTheRate) {
  Parameters parameters;
  const Parameter& before = parameters.declare("before", {64}, {});
  const Parameter& maps = parameters.declare("maps", {2, 8, 8}, {Initial::Kind::identity});
  const Parameter& after = parameters.declare("after", {64}, {});
  parameters.allocate({});
  parameters.allocate_gradients();
  parameters.gradients().fill_(-3);
  TrainConfig config;
  config.set_language_map_rate(0.25);
  // AdamW's first step is the rate itself.
  Optimizer(config, parameters, Partition(parameters, 1, true).slices(0)).step(0.1, 1, 1);
  EXPECT_NEAR(maps.value.mean().item<double>(), 0.025, 1e-6);
  EXPECT_NEAR(before.value.add(after.value).mean().item<double>(), 0.2, 1e-6);
}

TEST(Partition, EveryElementHasOneOwnerWhoseBucketHoldsIt) {
  const SmallModel model;
  for (const int ranks : {1, 2, 3, 7, 40}) {
    const Partition partition(model.parameters, ranks, true);
    const Tensor owners = at::zeros_like(model.parameters.values()).sub(1);
    for (const Bucket& bucket : partition.buckets()) bucket.of(owners).add_(bucket.owner + 1);
    int64_t owned = 0;
    for (int rank = 0; rank < ranks; ++rank) {
      for (const Slice& slice : partition.slices(rank)) {
        EXPECT_TRUE(slice.of(owners).eq(rank).all().item<bool>());
        EXPECT_TRUE(!slice.parameter->hidden || slice.size == slice.parameter->size());
        owned += slice.size;
      }
    }
    EXPECT_EQ(owned, model.parameters.count());
  }
}

class SavedOnThreeRanks : public ::testing::Test {
 protected:
  static std::vector<StateSlice> weights_of(const SmallModel& model, int rank, int ranks) {
    const Partition partition(model.parameters, ranks, false);
    std::vector<StateSlice> state;
    for (const Slice& s : partition.slices(rank))
      state.push_back({Slot::weights, s.parameter->name, s.begin, s.of(model.parameters.values())});
    return state;
  }

  SavedOnThreeRanks() {
    fs::create_directories(draft_path(folder));
    CheckpointManifest manifest;
    manifest.mutable_plan()->set_step(12345);
    for (int rank = 0; rank < 3; ++rank)
      *manifest.add_shards() = write_shard(draft_path(folder), rank, weights_of(saved, rank, 3), "pieces");
    commit_checkpoint(folder, manifest);
  }

  Scratch scratch;
  fs::path folder = scratch / "step-1";
  SmallModel saved;
};

TEST_F(SavedOnThreeRanks, LoadsOnAnyNumber) {
  const Checkpoint checkpoint = Checkpoint::open(folder);
  EXPECT_EQ(read_vocabulary(folder, checkpoint.manifest), "pieces");
  for (const int ranks : {1, 2, 5}) {
    const SmallModel loaded;
    loaded.parameters.values().zero_();
    for (int rank = 0; rank < ranks; ++rank) read_slices(folder, checkpoint.manifest, weights_of(loaded, rank, ranks));
    EXPECT_TRUE(loaded.parameters.values().equal(saved.parameters.values()));
  }
}

TEST_F(SavedOnThreeRanks, AnyFlippedBitIsFound) {
  EXPECT_NO_THROW(Checkpoint::open(folder).verify());
  for (const char* name : {"manifest.json", "rank-0.h5", "rank-2.h5"}) {
    const std::string intact = read_file(folder / name);
    for (uint64_t trial = 0; trial < 30; ++trial) {
      std::string damaged = intact;
      damaged[RandomKey(trial).below(damaged.size())] ^= 1;
      write_file_atomically(folder / name, damaged);
      EXPECT_THROW(Checkpoint::open(folder).verify(), DamagedCheckpoint) << name;
    }
    write_file_atomically(folder / name, intact);
  }
}

}  // namespace
}  // namespace gourmet::testing
