#pragma once

#include <optional>

#include "coordinator/messages.pb.h"

namespace gourmet {

/// A step of a run. `stage_step` counts from 1.
struct StagePosition {
  int stage;
  int64_t stage_step;
};

/// The step after `state`, or nothing if the run is over. Steps or stages added to a finished run continue it.
std::optional<StagePosition> next_position(const Config& config, const PlanState& state);

/// Moves `state` on to that step.
void advance(PlanState& state, StagePosition position);

/// The step at which the run ends unless a stage stops early.
int64_t last_step(const Config& config, const PlanState& state);

/// If the step that has led to `state` has a fixed teacher, the step whose weights that has.
std::optional<int64_t> teacher_step(const Config& config, const PlanState& state);

/// Those of every stage, one stage after another.
std::vector<TaskConfig> all_tasks(const Config& config);

int batch_tokens(const Config& config, int stage);
/// Of any stage.
int most_batch_tokens(const Config& config);

/// For a configuration whose defaults are resolved.
double learning_rate(const Config& config, StagePosition position);

/// Changes when steps or stages are added.
std::string stages_digest(const Config& config);

}  // namespace gourmet
