#pragma once

#include <map>
#include <optional>

#include "coordinator/sentence_cursor.h"
#include "coordinator/task.h"

namespace gourmet {

struct PlannedStep {
  std::vector<PlannedExample> examples;
  PlanState plan_after;
  /// The only weights that may make its synthetic sentences, if its teacher is fixed.
  std::optional<int64_t> teacher_step;
  /// Weights from before this step are another model's: the stage has taken a parent's since.
  int64_t earliest_weights = 0;
  /// The tokens of the pool's answers.
  std::string synthetic;
  /// Of the oldest weights behind the pool's answers, in steps.
  int64_t staleness = 0;

  int64_t step() const { return plan_after.step(); }
};

/// Which sentences each step trains on: a function of corpus, configuration and seed, whatever the number of ranks.
/// Each direction is read through a keyed permutation, new for each pass, so the state is one cursor per direction and
/// resuming is a seek.
class BatchPlan {
 public:
  /// Throws a UserError if a task of any stage does not fit the corpus.
  BatchPlan(Config config, const Corpus& corpus, PlanState state = {});

  /// Nothing once the last stage is done.
  std::optional<PlannedStep> next();

 private:
  struct Cursor {
    std::string name;
    SentenceCursor sentences;
  };

  std::vector<Cursor> make_cursors(const std::string& task) const;

  Config config_;
  const Corpus& corpus_;
  PlanState state_;
  std::vector<std::vector<Task>> stages_;
  size_t last_size_ = 0;
  /// By task name, then direction.
  std::map<std::string, std::vector<Cursor>> cursors_;
};

}  // namespace gourmet
