#pragma once

#include "coordinator/stages.h"
#include "data/corpus.h"
#include "models/objectives/micro_batch.h"

/// What a task's options mean to a model.
namespace gourmet {

/// At that step of the task's stage.
Objective objective_of(const TaskConfig& task, const Config& config, StagePosition position,
                       const LanguageModel* language_model);

/// For a `language_model` or `cloze` task, from the target side of a text or from both. An encoder reads one side as
/// if to translate it into `read_for`.
Example text_example(const TaskConfig& task, const Direction& text, int64_t sentence, Language read_for, uint64_t key);

}  // namespace gourmet
