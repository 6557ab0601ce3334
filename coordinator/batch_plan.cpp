#include "coordinator/batch_plan.h"

#include "common/errors.h"
#include "coordinator/stages.h"

namespace gourmet {

BatchPlan::BatchPlan(Config config, const Corpus& corpus, PlanState state)
    : config_(std::move(config)), corpus_(corpus), state_(std::move(state)) {
  require_records_fit(corpus, all_tasks(config_).size());
  int number = 0;
  for (const StageConfig& stage : config_.stages()) {
    std::vector<Task>& tasks = stages_.emplace_back();
    for (const TaskConfig& task : stage.tasks()) {
      try {
        tasks.emplace_back(task, corpus, config_.train().temperature(), number++);
      } catch (const UserError& error) {
        throw UserError("stage '{}': {}", stage.name(), error.what());
      }
      cursors_[tasks.back().name()] = make_cursors(tasks.back().name());
    }
  }
}

std::vector<BatchPlan::Cursor> BatchPlan::make_cursors(const std::string& task) const {
  const std::vector<std::string>& codes = corpus_.vocabulary().languages();
  const int64_t window = shuffle_window(std::ssize(corpus_.directions(Split::train)));
  std::vector<Cursor> cursors;
  for (const Direction& direction : corpus_.training_texts()) {
    const std::string name =
        fmt::format("{} {}>{}{}", task, codes[direction.source()], codes[direction.target()], direction.label());
    const auto saved = state_.cursors().find(name);
    const int64_t drawn = saved == state_.cursors().end() ? 0 : saved->second;
    cursors.push_back({name, {direction, RandomKey(config_.seed()).with(name), window, drawn}});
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
  examples.reserve(last_size_ + last_size_ / 16);
  const double tokens = batch_tokens(config_, position->stage);
  for (const Task& task : tasks) {
    std::vector<Cursor>& cursors = cursors_.at(task.name());
    // The sentence that crosses the budget is kept: leaving it out would favour directions with short sentences.
    for (double budget = tokens * task.weight() / total_weight; budget > 0;) {
      PlannedExample& example = examples.emplace_back(task.draw(key.with(examples.size())));
      const SentenceCursor::Drawn drawn = cursors[example.direction].sentences.next();
      example.index = examples.size() - 1;
      example.sentence = drawn.sentence;
      example.source_length = drawn.source_length;
      example.target_length = drawn.target_length;
      budget -= (drawn.target_length + 1) * task.examples_per_sentence();
    }
    for (const auto& [name, sentences] : cursors) {
      if (sentences.drawn() > 0) (*state_.mutable_cursors())[name] = sentences.drawn();
    }
  }
  last_size_ = examples.size();
  const bool has_parent = !config_.stages(position->stage).init().empty();
  return PlannedStep{std::move(examples), state_, teacher_step(config_, state_),
                     has_parent ? state_.step() - state_.stage_step() : 0};
}

}  // namespace gourmet
