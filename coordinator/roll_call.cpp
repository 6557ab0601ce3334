#include "coordinator/roll_call.h"

#include <fmt/format.h>

#include <algorithm>

namespace gourmet {
namespace {

std::pair<int64_t, int> progress(const Pulse& pulse) { return {pulse.step(), pulse.phase_order()}; }

/// "rank 3 (node7), computing gradients at step 41"
std::string describe(const Pulse& pulse) {
  if (pulse.host().empty()) return fmt::format("rank {}, starting", pulse.rank());
  return fmt::format("rank {} ({}), {} at step {}", pulse.rank(), pulse.host(), pulse.phase(), pulse.step());
}

}  // namespace

std::string explain_silence(const Pulse& last, double seconds) {
  return fmt::format("nothing has come for {} s from {}; check that host, and start the run again", seconds,
                     describe(last));
}

RollCall::RollCall(int ranks, double silence_seconds, double stall_seconds)
    : ranks_(ranks), silence_seconds_(silence_seconds), stall_seconds_(stall_seconds) {
  for (int rank = 0; rank < ranks; ++rank) ranks_[rank].last.set_rank(rank);
}

std::optional<std::string> RollCall::hear(const Pulse& pulse) {
  now_ += std::min(since_pulse_.seconds(), 2 * kPulseSeconds);
  since_pulse_.restart();
  Rank& rank = ranks_.at(pulse.rank());
  if (progress(pulse) != progress(rank.last)) progress_at_ = now_;
  rank = {pulse, now_};
  if (told_ || now_ < checked_at_ + kPulseSeconds / 2) return std::nullopt;
  checked_at_ = now_;
  std::optional<std::string> fault = find_fault();
  told_ = fault.has_value();
  return fault;
}

std::optional<std::string> RollCall::find_fault() const {
  if (const auto quietest = std::ranges::min_element(ranks_, {}, &Rank::heard_at);
      now_ - quietest->heard_at > silence_seconds_ + kPulseSeconds) {
    return explain_silence(quietest->last, silence_seconds_);
  }
  if (now_ - progress_at_ <= stall_seconds_) return std::nullopt;
  const auto last = std::ranges::min_element(ranks_, {}, [](const Rank& rank) { return progress(rank.last); });
  return fmt::format(
      "no rank has got on for {} s, and none is further behind than {}; start the run again or, if it is only slow, "
      "raise job.stall_timeout",
      stall_seconds_, describe(last->last));
}

}  // namespace gourmet
