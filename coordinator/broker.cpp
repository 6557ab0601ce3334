#include "coordinator/broker.h"

#include <algorithm>
#include <numeric>

#include "coordinator/stages.h"

namespace gourmet {
namespace {

/// Steps to plan ahead: half of the allowed staleness, within some 300 MB.
int horizon(const Config& config) {
  constexpr int kMostTokens = 100'000'000;
  return std::clamp(std::min(config.pool().max_staleness() / 2, kMostTokens / most_batch_tokens(config)), 2, 256);
}

}  // namespace

Broker::Broker(const Config& config, const Corpus& corpus, const PlanState& state)
    : corpus_(corpus),
      plan_(config, corpus, state),
      max_staleness_(config.pool().max_staleness()),
      horizon_(horizon(config)),
      step_(state.step()) {}

bool Broker::plan_one() {
  std::optional<PlannedStep> planned = plan_.next();
  if (!planned) return false;
  Upcoming& upcoming = upcoming_.emplace_back(Upcoming{*std::move(planned)});
  for (const PlannedExample& example : upcoming.planned.examples) {
    if (example.is_synthetic()) upcoming.unlent.push_back(example.index);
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
  // Ranks wait meanwhile.
  constexpr size_t kMostAtOnce = 100'000;
  for (size_t planned = 0; planned < kMostAtOnce && std::ssize(upcoming_) < horizon_ && plan_one();) {
    planned += upcoming_.back().planned.examples.size();
  }
  return std::ranges::any_of(upcoming_, [](const Upcoming& upcoming) { return !upcoming.unlent.empty(); });
}

// The nearest steps within reach go first. A pool that keeps up works its way out to the horizon; one that does not
// supplies some steps whole, and leaves the others to the ranks.
std::optional<Job> Broker::lend(int sentences, int64_t weights_step) {
  look_ahead();
  std::vector<Upcoming*> open;
  int64_t available = 0;
  for (Upcoming& upcoming : upcoming_) {
    const int64_t step = upcoming.planned.step();
    if (upcoming.unlent.empty() || step <= step_ + lead_ || !fresh(upcoming.planned, weights_step)) continue;
    open.push_back(&upcoming);
    available += std::ssize(upcoming.unlent);
  }
  const bool can_wait = !open.empty() && open.front()->planned.step() > step_ + (horizon_ + lead_) / 2;
  if (open.empty() || (available < sentences && can_wait)) return std::nullopt;

  Job job;
  job.set_id(next_job_++);
  Loan& loan = loans_[job.id()] = {step_};
  // A remainder too small to be a job of its own goes along.
  int64_t left = available < sentences * 3 / 2 ? available : sentences;
  std::string& records = *job.mutable_examples()->mutable_records();
  records.reserve(left * sizeof(ExampleRecord));
  for (auto next = open.begin(); left > 0; ++next) {
    auto& [planned, unlent] = **next;
    const auto taken = unlent.end() - std::min(left, std::ssize(unlent));
    loan.places.emplace_back(planned.step(), std::vector(taken, unlent.end()));
    for (const uint32_t place : loan.places.back().second) append(planned.examples[place], records);
    left -= unlent.end() - taken;
    unlent.erase(taken, unlent.end());
  }
  return job;
}

int Broker::accept(uint64_t job, const Answers& answers, int64_t weights_step) {
  const auto loan = loans_.extract(job);
  if (loan.empty()) return 0;
  int64_t asked = 0;
  for (const auto& [step, places] : loan.mapped().places) asked += std::ssize(places);
  if (asked != answers.lengths_size() || !well_formed(answers, corpus_)) return 0;
  lead_ = std::min<int64_t>(2 * (step_ - loan.mapped().lent_at), horizon_ * 3 / 4);

  const size_t width = token_bytes(corpus_.vocabulary());
  std::span<const int32_t> lengths(answers.lengths().data(), asked);
  std::string_view tokens = answers.tokens();
  int accepted = 0;
  for (const auto& [step, places] : loan.mapped().places) {
    const std::span<const int32_t> own = lengths.first(places.size());
    const size_t bytes = width * std::reduce(own.begin(), own.end());
    if (step > step_ && fresh(upcoming_[step - step_ - 1].planned, weights_step)) {
      PlannedStep& planned = upcoming_[step - step_ - 1].planned;
      size_t offset = planned.synthetic.size();
      for (size_t i = 0; i < places.size(); offset += width * own[i++]) {
        planned.examples[places[i]].synthetic_offset = offset;
        planned.examples[places[i]].synthetic_length = own[i];
      }
      planned.synthetic += tokens.substr(0, bytes);
      planned.staleness = std::max(planned.staleness, step - 1 - weights_step);
      accepted += static_cast<int>(places.size());
    }
    lengths = lengths.subspan(places.size());
    tokens.remove_prefix(bytes);
  }
  return accepted;
}

bool Broker::fresh(const PlannedStep& planned, int64_t weights_step) const {
  if (planned.teacher_step) return weights_step == *planned.teacher_step;
  return weights_step >= std::max(planned.step() - 1 - max_staleness_, planned.earliest_weights) &&
         weights_step < planned.step();
}

}  // namespace gourmet
