#pragma once

#include "sharding/checkpoint_shard.h"
#include "sharding/partition.h"

namespace gourmet {

/// Muon and AdamW on the slices that one rank owns. It holds their fp32 master weights where the model computes in
/// less.
class Optimizer {
 public:
  Optimizer(const TrainConfig& config, const Parameters& parameters, const std::vector<Slice>& slices);

  /// Of the owned gradients, after their reduction: one double, on their device.
  Tensor squared_gradient_norm() const;
  /// Updates the owned weights from gradient_scale * gradient. `update` counts from 1.
  void step(double learning_rate, double gradient_scale, int64_t update);

  /// Call after parameters are frozen or thawed.
  void follow_freezing();
  /// Starts afresh wherever the model's buffer differs from `before`, a copy of it.
  void adopt_changes(const Tensor& before) const;

  /// All that a checkpoint needs, as views: filling them restores it.
  std::vector<StateSlice> state() const;
  /// Starts the moving average at the current weights.
  void reset_average() const;
  /// Writes the owned weights, or their moving average, into the model's buffer.
  void expose(Slot slot) const;

 private:
  /// Matrices of one shape, which Muon orthogonalises together.
  struct MatrixStack {
    std::vector<int64_t> shape;
    /// In their run: int64, on the device.
    Tensor offsets;
  };

  /// Neighbouring slices with one rule, updated as one flat tensor. A rank has four runs at most.
  struct Run {
    std::vector<Slice> slices;
    bool hidden;
    /// Of the learning rate.
    double share;
    Tensor model;
    Tensor gradient;
    Tensor weights;
    Tensor momentum;
    Tensor variance;
    Tensor average;
    /// Empty for AdamW, and until `part_of`.
    std::vector<MatrixStack> stacks;

    int64_t offset_of(const Slice& slice) const { return slice.start() - slices.front().start(); }
  };

  void allocate(Run& run) const;
  /// Views of a run's state for some neighbouring slices, with their stacks.
  static Run part_of(const Run& whole, std::span<const Slice> slices);
  void step_muon(const Run& run, const MatrixStack& matrices, double learning_rate, double gradient_scale) const;
  void step_adam(const Run& run, double learning_rate, double gradient_scale, int64_t update) const;

  TrainConfig config_;
  const Parameters& parameters_;
  std::vector<Run> runs_;
  /// The stretches of those that are not frozen.
  std::vector<Run> learning_;
};

}  // namespace gourmet
