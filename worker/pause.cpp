#include "worker/pause.h"

#include <atomic>
#include <cmath>
#include <csignal>
#include <ctime>

namespace gourmet {
namespace {

std::atomic<bool> signalled = false;
const Stopwatch since_start;

}  // namespace

void listen_for_pause_signal() {
  struct sigaction action{};
  action.sa_handler = [](int /*number*/) { signalled = true; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGUSR1, &action, nullptr);
}

PauseWatch::PauseWatch(const JobConfig& config) : limit_seconds_(INFINITY) {
  if (config.has_minutes()) {
    limit_seconds_ = 60 * config.minutes();
  } else if (const char* end = std::getenv("SLURM_JOB_END_TIME"); end != nullptr) {
    const double left = std::strtod(end, nullptr) - static_cast<double>(std::time(nullptr));
    // A time that has passed belongs to a job that was given more.
    if (left > 0) limit_seconds_ = since_start.seconds() + left;
  }
}

bool PauseWatch::wants_pause() {
  if (since_call_) longest_step_ = std::max(longest_step_, since_call_->seconds());
  since_call_.emplace();
  // Room for a validation that is due, and for the checkpoint.
  constexpr double kMostSecondsToSave = 120;
  const double margin = 2 * longest_step_ + std::min(limit_seconds_ / 10, kMostSecondsToSave);
  return signalled || since_start.seconds() + margin > limit_seconds_;
}

}  // namespace gourmet
