#pragma once

#include "common/config.pb.h"
#include "common/files.h"
#include "data/vocabulary.h"

namespace gourmet {

/// Of a run's newest checkpoint, a checkpoint or an exported model. It reads no weights.
ModelConfig saved_architecture(const fs::path& model);

/// Gives a run with an `init` what its configuration leaves open: the architecture and, for an imported model, gentler
/// training. `vocabulary` is the corpus's.
void follow_parent(Config& config, const Vocabulary& vocabulary);

}  // namespace gourmet
