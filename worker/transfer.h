#pragma once

#include "data/corpus.h"
#include "models/transformer/transformer.h"

/// What a stage takes over from other models as it starts.
namespace gourmet {

/// Throws a UserError now for what would fail later in the stage: its parents, its parts, its tasks' models. A stage
/// that has `begun` needs no parents. It reads no weights.
void check_transfer(const StageConfig& stage, bool begun, const Transformer& model, const Corpus& corpus);

/// Throws a UserError unless the task's `model` knows the languages that it must translate.
void check_task_model(const TaskConfig& task, const Corpus& corpus);

/// Applies the stage's `init` to the model's weights.
void transfer_weights(const StageConfig& stage, const Transformer& model, const Corpus& corpus);

}  // namespace gourmet
