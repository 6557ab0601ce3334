#pragma once

#include "common/config.pb.h"
#include "common/files.h"
#include "data/vocabulary.h"
#include "sharding/checkpoint_folder.h"

namespace gourmet {

/// The checkpoint itself, or a run's newest whose manifest is whole. Its shards are not verified.
Checkpoint newest_checkpoint(const fs::path& model);

/// Of a run's newest checkpoint, a checkpoint or an exported model. It reads no weights.
ModelConfig saved_architecture(const fs::path& model);

/// Gives a run what its configuration leaves open and its parents decide: the architecture and, for an imported model,
/// gentler training. `vocabulary` is the corpus's.
void follow_parent(Config& config, const Vocabulary& vocabulary);

}  // namespace gourmet
