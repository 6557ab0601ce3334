#pragma once

#include <future>

#include "sharding/checkpoint_folder.h"
#include "sharding/checkpoint_shard.h"
#include "sharding/world.h"

namespace gourmet {

/// Saves a run's checkpoints while training goes on. All ranks call `start` and `commit` together.
class Checkpointer {
 public:
  /// `state` is views of the tensors to save, which outlive it.
  Checkpointer(const World& world, RunFolder run, std::string vocabulary, std::vector<StateSlice> state);

  /// Copies the state and writes it in the background. Only rank 0's manifest counts.
  void start(CheckpointManifest manifest);
  /// Whether this rank is still writing.
  bool busy() const;
  /// Waits for the shards of a started checkpoint, if any; rank 0 then names it and prunes, in the background.
  void commit();
  /// Returns when the checkpoint is on disk. It makes no copy of state that is on the host.
  void save_now(CheckpointManifest manifest);

 private:
  void begin(CheckpointManifest manifest, bool copy);
  std::vector<StateSlice> state_on_host(bool copy) const;
  void finish_commit();

  const World& world_;
  RunFolder run_;
  std::string vocabulary_;
  std::vector<StateSlice> state_;
  /// For state on a GPU. Pinning memory is slow, so it is done once, at start-up.
  std::vector<Tensor> pinned_;
  CheckpointManifest manifest_;
  std::future<ShardEntry> shard_;
  std::future<void> commit_;
};

/// All ranks check it together. If it is damaged, rank 0 warns of that and of the `consequence`.
std::optional<Checkpoint> open_intact(const World& world, const fs::path& path, std::string_view consequence);

/// The newest checkpoint whose shards are all intact, checked by all ranks together; nothing if the run has none at
/// all.
std::optional<Checkpoint> find_resume_point(const World& world, const RunFolder& run);

}  // namespace gourmet
