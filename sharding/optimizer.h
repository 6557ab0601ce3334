#pragma once

#include "sharding/checkpoint_shard.h"
#include "sharding/partition.h"

namespace gourmet {

/// Muon and AdamW on the slices that one rank owns. It holds their fp32 master weights where the model computes in
/// less.
class Optimizer {
 public:
  Optimizer(const TrainConfig& config, const Parameters& parameters, const std::vector<Slice>& slices);

  /// Of the owned gradients, after their reduction.
  double squared_gradient_norm() const;
  /// Updates the owned weights from gradient_scale * gradient, and spoils the gradients. `update` counts from 1.
  void step(double learning_rate, double gradient_scale, int64_t update);

  /// All that a checkpoint needs, as views: filling them restores it.
  std::vector<StateSlice> state() const;
  /// Starts the moving average at the current weights.
  void reset_average() const;
  /// Writes the owned weights, or their moving average, into the model's buffer.
  void expose(Slot slot) const;

 private:
  struct Owned {
    Slice slice;
    bool muon;
    Tensor weights;
    Tensor gradient;
    Tensor momentum;
    Tensor variance;
    Tensor average;
  };

  void step_muon(const Owned& owned, double learning_rate, double gradient_scale) const;
  void step_adam(const Owned& owned, double learning_rate, double gradient_scale, int64_t update) const;

  TrainConfig config_;
  const Parameters& parameters_;
  std::vector<Owned> owned_;
};

}  // namespace gourmet
