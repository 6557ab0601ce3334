#pragma once

#include <optional>

#include "common/errors.h"
#include "common/files.h"
#include "common/run_folder.h"
#include "sharding/checkpoint.pb.h"

/// A checkpoint is a folder of shards and a manifest. It is built under another name, and renamed once whole.
namespace gourmet {

/// A checkpoint that an earlier one can stand in for.
class DamagedCheckpoint : public UserError {
  using UserError::UserError;
};

struct Checkpoint {
  /// Reads and checks the manifest, but not the shards.
  static Checkpoint open(const fs::path& folder);

  /// Checks sizes and checksums of shards `first`, `first + stride` and so on. Throws DamagedCheckpoint.
  void verify(int first = 0, int stride = 1) const;
  int64_t step() const { return manifest.plan().step(); }
  bool has_average() const { return manifest.config().train().average_steps() > 0; }

  fs::path folder;
  CheckpointManifest manifest;
};

bool is_checkpoint(const fs::path& folder);
fs::path checkpoint_path(const RunFolder& run, int64_t step);
/// Where a checkpoint is built.
fs::path draft_path(const fs::path& checkpoint);

/// Newest first, whether intact or not.
std::vector<fs::path> list_checkpoints(const RunFolder& run);
/// The same for a folder that a user has named, which must have some. A single checkpoint stands for itself.
std::vector<fs::path> checkpoints_in(const fs::path& run);

/// Writes the manifest into the draft and gives the draft its name.
void commit_checkpoint(const fs::path& checkpoint, CheckpointManifest manifest);

/// Deletes all but the newest `keep` up to `newest`, the best, and those that stand for a finished stage.
void prune_checkpoints(const RunFolder& run, const CheckpointManifest& newest, int keep);

/// Deletes what a crash left half written.
void remove_drafts(const RunFolder& run);

}  // namespace gourmet
