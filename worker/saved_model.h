#pragma once

#include "models/transformer/transformer.h"
#include "sharding/checkpoint_folder.h"

namespace gourmet {

/// The verified checkpoint that a user means by a path. In a run folder that is the newest intact one or, if its stage
/// has a patience, the stage's best.
Checkpoint find_checkpoint(const fs::path& model);

/// With the averaged weights, if the checkpoint has them.
std::unique_ptr<Transformer> load_model(const Checkpoint& checkpoint, const Compute& compute);

/// Any model that a user can name: a run, a checkpoint, or an exported or imported one.
std::unique_ptr<Transformer> load_model(const fs::path& model, const Compute& compute);

/// Of any model, without its weights.
Vocabulary saved_vocabulary(const fs::path& model);

/// The newest checkpoints of a run's last stage, `most` at most.
std::vector<Checkpoint> last_checkpoints(const fs::path& run, int most);
/// In fp32, on the CPU.
std::unique_ptr<Transformer> mean_model(std::span<const Checkpoint> checkpoints);

/// Writes the mean of the checkpoints' weights as a checkpoint that translates, but cannot resume.
void average_checkpoints(std::span<const Checkpoint> checkpoints, const fs::path& out);

}  // namespace gourmet
