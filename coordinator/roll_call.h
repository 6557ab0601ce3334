#pragma once

#include <optional>

#include "common/stopwatch.h"
#include "coordinator/messages.pb.h"

namespace gourmet {

/// Seconds between a rank's pulses.
inline constexpr double kPulseSeconds = 0.5;

/// The message for a rank whose last pulse this was.
std::string explain_silence(const Pulse& last, double seconds);

/// Finds the rank that the others wait for, from the pulses that each sends on a thread of its own.
class RollCall {
 public:
  RollCall(int ranks, double silence_seconds, double stall_seconds);

  /// Returns why the run must end, if it must; only one rank is told.
  std::optional<std::string> hear(const Pulse& pulse);

 private:
  struct Rank {
    Pulse last;
    double heard_at = 0;
  };

  std::optional<std::string> find_fault() const;

  std::vector<Rank> ranks_;
  double silence_seconds_;
  double stall_seconds_;
  /// Runs only while pulses arrive, so a job that is suspended as a whole is not taken for stuck.
  double now_ = 0;
  Stopwatch since_pulse_;
  double progress_at_ = 0;
  double checked_at_ = 0;
  bool told_ = false;
};

}  // namespace gourmet
