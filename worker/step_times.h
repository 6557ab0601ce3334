#pragma once

#include "common/ranks.h"
#include "worker/phases.h"

namespace gourmet {

/// Where the time of some steps went.
struct StepTimes {
  /// The mean over the ranks.
  PhaseSeconds seconds{};
  /// The rank that took longest over its own share, and its time over the mean.
  int slowest_rank = 0;
  std::string slowest_host;
  double slowness = 1;
};

/// All ranks call it together. Rank 0 has the `hosts` and gets the result.
StepTimes gather_times(const Ranks& ranks, const PhaseSeconds& own, const std::vector<std::string>& hosts);

}  // namespace gourmet
