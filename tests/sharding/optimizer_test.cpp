#include "sharding/optimizer.h"

#include <ATen/ops/linalg_svd.h>

#include "common/random.h"
#include "sharding/checkpoint_folder.h"
#include "sharding/orthogonalize.h"
#include "tests/support/support.h"

namespace gourmet::testing {
namespace {

Tensor noise(at::IntArrayRef shape, uint64_t seed) {
  std::vector<float> values(c10::multiply_integers(shape));
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(RandomKey(seed).with(i).uniform() - 0.5);
  return upload(values, at::kCPU).view(shape);
}

double distance(const Tensor& a, const Tensor& b) { return a.sub(b).abs().max().item<double>(); }

Tensor orthogonalize(const Tensor& matrix) {
  Tensor result = at::zeros_like(matrix);
  add_orthogonalized(result, matrix, 0, 1);
  return result;
}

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
    const auto [u, unused, vt] = at::linalg_svd(noise({rows, columns}, 1), false);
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

TEST(Optimizer, MatchesTheTextbookUpdates) {
  for (const auto kind : {TrainConfig::OPTIMIZER_MUON, TrainConfig::OPTIMIZER_ADAMW}) {
    SmallModel model;
    TrainConfig config;
    config.set_optimizer(kind);
    config.set_average_steps(100);
    Optimizer optimizer(config, model.parameters, Partition(model.parameters, 1, true).slices(0));
    std::map<std::string, std::array<Tensor, 4>> expected;
    for (const Parameter* p : model.parameters.all()) {
      expected[p->name] = {p->value.clone(), at::zeros_like(p->value), at::zeros_like(p->value), p->value.clone()};
    }
    constexpr double kRate = 0.01;
    for (int t = 1; t <= 8; ++t) {
      for (const Parameter* p : model.parameters.all()) {
        auto& [w, m, v, average] = expected[p->name];
        const Tensor g = noise(p->shape, t);
        p->gradient.copy_(g.mul(4));
        if (p->hidden) w = w.mul(1 - kRate * 0.1);
        if (p->hidden && kind == TrainConfig::OPTIMIZER_MUON) {
          m = m.mul(0.95).add(g);
          w = w.sub(orthogonalize(g.add(m, 0.95)), kRate * 0.2 * std::sqrt(std::max(p->shape[0], p->shape[1])));
        } else {
          m = m.lerp(g, 0.1);
          v = v.lerp(g.square(), 0.02);
          w = w.sub(m.div(1 - std::pow(0.9, t)).div(v.div(1 - std::pow(0.98, t)).sqrt().add(1e-8)), kRate);
        }
        average = average.lerp(w, std::min(4.0 / t, 1.0));
      }
      optimizer.step(kRate, 0.25, t);
    }
    for (const Parameter* p : model.parameters.all())
      EXPECT_LT(distance(p->value, expected[p->name][0]), 2e-5) << p->name;
    optimizer.expose(Slot::average);
    for (const Parameter* p : model.parameters.all())
      EXPECT_LT(distance(p->value, expected[p->name][3]), 2e-5) << p->name;
  }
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
