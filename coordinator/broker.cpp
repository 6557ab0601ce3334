#include "coordinator/broker.h"

#include <algorithm>
#include <ranges>

namespace gourmet {

Broker::Broker(const Config& config, const Corpus& corpus, const PlanState& state)
    : corpus_(corpus),
      plan_(config, corpus, state),
      max_staleness_(config.pool().max_staleness()),
      horizon_(std::min(max_staleness_ / 2, 256)),
      step_(state.step()) {}

bool Broker::plan_one() {
  std::optional<PlannedStep> planned = plan_.next();
  if (!planned) return false;
  Upcoming& upcoming = upcoming_.emplace_back(Upcoming{*std::move(planned)});
  for (const PlannedExample& example : upcoming.planned.examples) {
    if (example.has_synthesis()) upcoming.unlent.push_back(example.index());
  }
  return true;
}

std::optional<PlannedStep> Broker::take_step() {
  if (upcoming_.empty() && !plan_one()) return std::nullopt;
  PlannedStep planned = std::move(upcoming_.front().planned);
  upcoming_.pop_front();
  step_ = planned.step();
  std::erase_if(loans_, [&](const auto& loan) { return loan.second.lent_at + 2 * horizon_ < step_; });
  return planned;
}

bool Broker::look_ahead() {
  while (std::ssize(upcoming_) < horizon_ && plan_one()) continue;
  return std::ranges::any_of(upcoming_, [](const Upcoming& upcoming) { return !upcoming.unlent.empty(); });
}

// The farthest steps go first. A pool that keeps up leaves no others; one that does not spends its time on the steps
// that it can still reach.
std::optional<Job> Broker::lend(int sentences, int64_t weights_step) {
  look_ahead();
  std::vector<Upcoming*> open;
  int64_t available = 0;
  for (Upcoming& upcoming : upcoming_) {
    const int64_t step = upcoming.planned.step();
    if (upcoming.unlent.empty() || step <= step_ + latency_ || !fresh(step, weights_step)) continue;
    open.push_back(&upcoming);
    available += std::ssize(upcoming.unlent);
  }
  const bool can_wait = !open.empty() && open.front()->planned.step() > step_ + (horizon_ + latency_) / 2;
  if (open.empty() || (available < sentences && can_wait)) return std::nullopt;

  Job job;
  job.set_id(next_job_++);
  Loan& loan = loans_[job.id()] = {step_};
  // A remainder too small to be a job of its own goes along.
  const int64_t size = available < sentences * 3 / 2 ? available : sentences;
  for (Upcoming* upcoming : open | std::views::reverse) {
    for (; !upcoming->unlent.empty() && job.examples_size() < size; upcoming->unlent.pop_back()) {
      *job.add_examples() = upcoming->planned.examples[upcoming->unlent.back()];
      loan.places.emplace_back(upcoming->planned.step(), upcoming->unlent.back());
    }
  }
  return job;
}

int Broker::accept(const Job& finished, int64_t weights_step) {
  const auto loan = loans_.extract(finished.id());
  if (loan.empty() || std::ssize(loan.mapped().places) != finished.examples_size()) return 0;
  latency_ = std::min<int64_t>(step_ - loan.mapped().lent_at, horizon_ / 2);
  int accepted = 0;
  for (int i = 0; i < finished.examples_size(); ++i) {
    const auto [step, place] = loan.mapped().places[i];
    const PlannedExample& answer = finished.examples(i);
    if (step <= step_ || !fresh(step, weights_step) || !well_formed(answer)) continue;
    *upcoming_[step - step_ - 1].planned.examples[place].mutable_synthetic_source() = answer.synthetic_source();
    ++accepted;
  }
  return accepted;
}

bool Broker::well_formed(const PlannedExample& answer) const {
  const auto& tokens = answer.synthetic_source();
  const int pieces = corpus_.vocabulary().pieces();
  return !tokens.empty() && tokens.size() <= corpus_.max_length() &&
         std::ranges::all_of(tokens, [&](Token token) { return token >= 0 && token < pieces; });
}

}  // namespace gourmet
