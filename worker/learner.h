#pragma once

#include <c10/core/Event.h>

#include "models/objectives/micro_batch.h"
#include "sharding/checkpoint_folder.h"
#include "sharding/gradient_reducer.h"
#include "sharding/optimizer.h"
#include "worker/step_sums.h"

namespace gourmet {

/// Each is sorted by target language.
using ExampleGroups = std::map<Objective, std::vector<Example>>;

/// One rank's part of a model in training: forward and backward on its examples, then the update of what it owns.
/// All ranks call each method together.
class Learner {
 public:
  /// `model` has its first weights, the same on every rank.
  Learner(const World& world, const TrainConfig& config, Transformer& model);

  /// Continues from a checkpoint of any number of ranks.
  void restore(const Checkpoint& checkpoint);
  std::vector<StateSlice> state() const { return optimizer_->state(); }

  /// Picks the micro-batch size and whether to recompute, unless the configuration has. On a GPU it tries the worst
  /// case.
  void fit_micro_batches(int longest_sentence, int64_t step_tokens);
  int64_t micro_batch_tokens() const { return micro_batch_tokens_; }

  /// A rank's examples of one step.
  struct Work {
    ExampleGroups groups;
    std::vector<std::unique_ptr<MicroBatch>> micro_batches;
    int64_t scored_tokens = 0;
  };
  /// Needs no weights, so it may overlap the step before.
  Work pack(ExampleGroups groups) const;

  /// Queues the forward and backward passes, in smaller micro-batches if memory runs out.
  void start_gradients(Work work);
  /// Until this rank's own passes are done.
  void wait_for_passes() const;
  /// Waits until the gradient of the summed loss is with its owners, and fills in this rank's losses and norm.
  void finish_gradients(StepSums& own);
  void update(double learning_rate, double gradient_scale, int64_t update);

  /// Lets `change` write new weights into the model. What it changes forgets its momentum and its average.
  void change_weights(const std::function<void()>& change);
  /// Freezes these parameters, and thaws the others.
  void freeze(const std::vector<const Parameter*>& parameters);

  /// Calls `use` while the model has its averaged weights, if it keeps any.
  void with_average(const std::function<void()>& use);

 private:
  void add_losses();
  void reduce_gradients();
  void share_weights();
  void zero_all_but_own(const Tensor& values) const;
  bool save_memory();
  void try_worst_case(int longest_sentence);

  const World& world_;
  const TrainConfig& config_;
  Transformer& model_;
  Partition partition_;
  bool all_reduces_;
  /// Those that are exchanged.
  std::vector<Bucket> buckets_;
  std::unique_ptr<Collectives> collectives_;
  GradientReducer reducer_;
  std::optional<Optimizer> optimizer_;
  int64_t micro_batch_tokens_ = 0;
  /// The loss, the cross-entropy and the squared gradient norm, on the device.
  Tensor sums_;
  /// Of the last pass, until they are added.
  Tensor losses_;
  std::optional<c10::Event> passes_done_;
};

}  // namespace gourmet
