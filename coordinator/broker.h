#pragma once

#include <deque>

#include "coordinator/batch_plan.h"

namespace gourmet {

/// Plans steps ahead and lends their back-translations to the pool. Nothing waits for the pool: what has not come back
/// when a step is taken, the ranks make themselves. So a job that is never returned does no harm.
class Broker {
 public:
  Broker(const Config& config, const Corpus& corpus, const PlanState& state);

  /// The next step, with the pool's answers so far. Nothing once the run is over.
  std::optional<PlannedStep> take_step();

  /// Plans further ahead, up to where a result could stay fresh. Returns whether the pool has anything to do there.
  bool look_ahead();

  /// Up to `sentences` back-translations that weights of that step are fresh enough for. Nothing if it is better to
  /// wait for more.
  std::optional<Job> lend(int sentences, int64_t weights_step);

  /// Keeps the answers that are well formed, asked for, in time and fresh, and returns their number.
  int accept(uint64_t job, const Answers& answers, int64_t weights_step);

  /// The last step taken.
  int64_t step() const { return step_; }

 private:
  struct Upcoming {
    PlannedStep planned;
    /// Places of the examples that no worker has been given.
    std::vector<uint32_t> unlent;
  };
  struct Loan {
    int64_t lent_at;
    /// The examples, by step.
    std::vector<std::pair<int64_t, std::vector<uint32_t>>> places;
  };

  bool plan_one();
  bool fresh(const PlannedStep& planned, int64_t weights_step) const;

  const Corpus& corpus_;
  BatchPlan plan_;
  int max_staleness_;
  int horizon_;
  int64_t step_;
  /// Twice the steps that went by during the last job. Nearer steps are not lent: their answers might come too late.
  int64_t lead_ = 0;
  std::deque<Upcoming> upcoming_;
  std::map<uint64_t, Loan> loans_;
  uint64_t next_job_ = 1;
};

}  // namespace gourmet
