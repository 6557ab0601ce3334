#pragma once

#include "models/objectives/translation.h"
#include "sharding/checkpoint_folder.h"
#include "sharding/gradient_reducer.h"
#include "sharding/optimizer.h"

namespace gourmet {

/// One rank's part of a model in training: forward and backward on its examples, then the update of what it owns.
/// All ranks call each method together.
class Learner {
 public:
  /// `model` has its first weights, the same on every rank.
  Learner(const World& world, const TrainConfig& config, Transformer& model);

  /// Continues from a checkpoint of any number of ranks.
  void restore(const Checkpoint& checkpoint);
  std::vector<StateSlice> state() const { return optimizer_->state(); }

  /// Picks the micro-batch size, unless the configuration has. On a GPU it tries the worst case.
  void fit_micro_batches(int longest_sentence);
  int64_t micro_batch_tokens() const { return micro_batch_tokens_; }

  /// A rank's examples of one step.
  struct Work {
    std::vector<Example> examples;
    std::vector<TranslationBatch> micro_batches;
  };
  /// Needs no weights, so it may overlap the step before.
  Work pack(std::vector<Example> examples) const;

  /// Queues the forward and backward passes, in smaller micro-batches if memory runs out.
  void start_gradients(Work work);
  /// This rank's terms of sums over all ranks.
  struct Sums {
    double loss;
    double cross_entropy;
    double squared_gradient_norm;
  };
  /// Waits until the gradient of the summed loss is with its owners.
  Sums finish_gradients() const;
  void update(double learning_rate, double gradient_scale, int64_t update);

  /// Calls `use` while the model has its averaged weights, if it keeps any.
  void with_average(const std::function<void()>& use);

 private:
  void share_weights();
  bool halve_micro_batches();
  void try_worst_case(int longest_sentence);

  const World& world_;
  const TrainConfig& config_;
  Transformer& model_;
  Partition partition_;
  std::unique_ptr<Collectives> collectives_;
  GradientReducer reducer_;
  std::optional<Optimizer> optimizer_;
  int64_t micro_batch_tokens_ = 0;
  /// The fields of Sums, on the device.
  Tensor sums_;
};

}  // namespace gourmet
