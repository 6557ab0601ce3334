#pragma once

#include "common/files.h"
#include "models/tensor.h"
#include "sharding/checkpoint.pb.h"

namespace gourmet {

enum class Slot { weights, momentum, variance, average };

/// Elements of one parameter's slot, from `begin` on. Checkpoints know parameters by name, not by place in a buffer, so
/// they load on any number of ranks.
struct StateSlice {
  Slot slot;
  std::string parameter;
  int64_t begin;
  /// Flat.
  Tensor values;
};

/// Writes a rank's HDF5 file through to the disk. Slices are fp32 on the host. Rank 0 also stores the vocabulary.
ShardEntry write_shard(const fs::path& folder, int rank, std::span<const StateSlice> slices,
                       std::string_view vocabulary);

/// Fills slices of any type and device, from whichever shards hold them.
void read_slices(const fs::path& folder, const CheckpointManifest& manifest, std::span<const StateSlice> slices);

std::string read_vocabulary(const fs::path& folder, const CheckpointManifest& manifest);

}  // namespace gourmet
