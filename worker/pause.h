#pragma once

#include <optional>

#include "common/config.pb.h"
#include "common/stopwatch.h"

namespace gourmet {

/// The exit status of ranks that have saved and stopped before the end of the run: sysexits' EX_TEMPFAIL.
inline constexpr int kPausedStatus = 75;

/// From now on SIGUSR1 asks for a pause, and no longer ends the process.
void listen_for_pause_signal();

/// Whether this rank wants the run to save and stop: after the signal, or near the end of the job's time.
class PauseWatch {
 public:
  explicit PauseWatch(const JobConfig& config);

  /// Call once a step. The longest time between two calls sets how early it stops.
  bool wants_pause();

 private:
  /// Counted from the start of the process.
  double limit_seconds_;
  std::optional<Stopwatch> since_call_;
  double longest_step_ = 0;
};

}  // namespace gourmet
