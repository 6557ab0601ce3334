#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <utility>

#include "common/stopwatch.h"

namespace gourmet {

/// What a rank is doing, in the order of a step.
enum class Phase { starting, batch, decoding, gradients, exchange, update, validation, checkpoint };

struct PhaseName {
  /// In metrics.jsonl.
  const char* key;
  const char* doing;
};

inline constexpr std::array<PhaseName, 8> kPhaseNames{{
    {"starting", "starting"},
    {"batch", "getting its batch"},
    {"decoding", "back-translating"},
    {"gradients", "computing gradients"},
    {"exchange", "waiting for the other ranks"},
    {"update", "updating the weights"},
    {"validating", "validating"},
    {"saving", "saving"},
}};

inline const PhaseName& name_of(Phase phase) { return kPhaseNames.at(static_cast<size_t>(phase)); }

using PhaseSeconds = std::array<double, kPhaseNames.size()>;

/// Where a rank is, for any thread to see, and where its time goes.
class PhaseClock {
 public:
  void enter(Phase phase) {
    seconds_.at(static_cast<size_t>(phase_.load())) += clock_.seconds();
    clock_.restart();
    phase_ = phase;
  }
  void set_step(int64_t step) { step_ = step; }

  Phase phase() const { return phase_; }
  int64_t step() const { return step_; }

  /// Since the last call.
  PhaseSeconds take_seconds() {
    enter(phase_);
    return std::exchange(seconds_, {});
  }

 private:
  std::atomic<Phase> phase_ = Phase::starting;
  std::atomic<int64_t> step_ = 0;
  Stopwatch clock_;
  PhaseSeconds seconds_{};
};

}  // namespace gourmet
