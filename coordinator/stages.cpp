#include "coordinator/stages.h"

#include <algorithm>
#include <cmath>

namespace gourmet {
namespace {

int64_t steps_left_in_stage(const Config& config, const PlanState& state) {
  if (state.stage() >= config.stages_size() || state.stage_stopped()) return 0;
  return std::max<int64_t>(config.stages(state.stage()).steps() - state.stage_step(), 0);
}

}  // namespace

std::optional<StagePosition> next_position(const Config& config, const PlanState& state) {
  if (steps_left_in_stage(config, state) > 0) return StagePosition{state.stage(), state.stage_step() + 1};
  if (state.stage() + 1 < config.stages_size()) return StagePosition{state.stage() + 1, 1};
  return std::nullopt;
}

void advance(PlanState& state, StagePosition position) {
  state.set_step(state.step() + 1);
  state.set_stage(position.stage);
  state.set_stage_step(position.stage_step);
  state.set_stage_stopped(false);
}

int64_t last_step(const Config& config, const PlanState& state) {
  int64_t step = state.step() + steps_left_in_stage(config, state);
  for (int stage = state.stage() + 1; stage < config.stages_size(); ++stage) step += config.stages(stage).steps();
  return step;
}

std::optional<int64_t> teacher_step(const Config& config, const PlanState& state) {
  if (config.stages(state.stage()).teacher() != StageConfig::TEACHER_FIXED) return std::nullopt;
  return state.step() - state.stage_step();
}

std::vector<TaskConfig> all_tasks(const Config& config) {
  std::vector<TaskConfig> tasks;
  for (const StageConfig& stage : config.stages())
    tasks.insert(tasks.end(), stage.tasks().begin(), stage.tasks().end());
  return tasks;
}

int batch_tokens(const Config& config, int stage) {
  return config.stages(stage).has_batch_tokens() ? config.stages(stage).batch_tokens() : config.train().batch_tokens();
}

int most_batch_tokens(const Config& config) {
  int most = 1;
  for (int stage = 0; stage < config.stages_size(); ++stage) most = std::max(most, batch_tokens(config, stage));
  return most;
}

double learning_rate(const Config& config, StagePosition position) {
  const StageConfig& stage = config.stages(position.stage);
  const auto step = static_cast<double>(position.stage_step);
  const auto steps = static_cast<double>(stage.steps());
  const double warmup = std::max(stage.warmup(), 1);
  const TrainConfig::Decay kind = stage.has_decay() ? stage.decay() : config.train().decay();
  double decay = 1;
  if (kind == TrainConfig::DECAY_LINEAR) {
    decay = (steps - step + 1) / std::max(config.train().decay_fraction() * steps, 1.0);
  } else if (kind == TrainConfig::DECAY_INVERSE_SQRT) {
    decay = std::sqrt(warmup / step);
  }
  return stage.learning_rate() * std::min({step / warmup, decay, 1.0});
}

std::string stages_digest(const Config& config) {
  std::string digest = "steps";
  for (const StageConfig& stage : config.stages()) digest += " " + std::to_string(stage.steps());
  return digest;
}

}  // namespace gourmet
