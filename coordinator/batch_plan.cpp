#include "coordinator/batch_plan.h"

#include "common/errors.h"
#include "coordinator/stages.h"

namespace gourmet {

BatchPlan::BatchPlan(Config config, const Corpus& corpus, PlanState state)
    : config_(std::move(config)), corpus_(corpus), state_(std::move(state)) {
  for (const StageConfig& stage : config_.stages()) {
    std::vector<Task>& tasks = stages_.emplace_back();
    for (const TaskConfig& task : stage.tasks()) {
      try {
        tasks.emplace_back(task, corpus, config_.train().temperature());
      } catch (const UserError& error) {
        throw UserError("stage '{}': {}", stage.name(), error.what());
      }
      cursors_[tasks.back().name()] = make_cursors(tasks.back().name());
    }
  }
}

std::vector<BatchPlan::Cursor> BatchPlan::make_cursors(const std::string& task) const {
  const std::vector<std::string>& codes = corpus_.vocabulary().languages();
  std::vector<Cursor> cursors;
  for (const Direction& direction : corpus_.directions(Split::train)) {
    const std::string name = fmt::format("{} {}>{}", task, codes[direction.source()], codes[direction.target()]);
    const auto saved = state_.cursors().find(name);
    cursors.push_back(
        {name, RandomKey(config_.seed()).with(name), saved == state_.cursors().end() ? 0 : saved->second});
  }
  return cursors;
}

std::optional<PlannedStep> BatchPlan::next() {
  const std::optional<StagePosition> position = next_position(config_, state_);
  if (!position) return std::nullopt;
  advance(state_, *position);
  const std::vector<Task>& tasks = stages_[position->stage];
  double total_weight = 0;
  for (const Task& task : tasks) total_weight += task.weight();

  const RandomKey key = RandomKey(config_.seed()).with("plan").with(state_.step());
  std::vector<PlannedExample> examples;
  for (const Task& task : tasks) {
    std::vector<Cursor>& cursors = cursors_.at(task.name());
    // The sentence that crosses the budget is kept: leaving it out would favour directions with short sentences.
    for (double budget = config_.train().batch_tokens() * task.weight() / total_weight; budget > 0;) {
      PlannedExample example = task.draw(key.with(examples.size()));
      const Direction& direction = corpus_.directions(Split::train)[example.direction()];
      Cursor& cursor = cursors[example.direction()];
      const int64_t size = direction.size();
      example.set_sentence(
          static_cast<int64_t>(cursor.order.with(cursor.drawn / size).permute(cursor.drawn % size, size)));
      example.set_index(static_cast<int>(examples.size()));
      ++cursor.drawn;
      budget -= direction.target_length(example.sentence()) + 1;
      examples.push_back(std::move(example));
    }
    for (const Cursor& cursor : cursors) {
      if (cursor.drawn > 0) (*state_.mutable_cursors())[cursor.name] = cursor.drawn;
    }
  }
  return PlannedStep{std::move(examples), state_};
}

}  // namespace gourmet
