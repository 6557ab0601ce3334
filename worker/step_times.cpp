#include "worker/step_times.h"

#include <cstring>

namespace gourmet {
namespace {

double on_own_share(const PhaseSeconds& seconds) {
  double total = 0;
  for (const Phase phase : {Phase::batch, Phase::decoding, Phase::gradients})
    total += seconds.at(static_cast<size_t>(phase));
  return total;
}

}  // namespace

StepTimes gather_times(const Ranks& ranks, const PhaseSeconds& own, const std::vector<std::string>& hosts) {
  const std::vector<std::string> all = ranks.gather({reinterpret_cast<const char*>(own.data()), sizeof own});
  StepTimes times;
  double longest = 0;
  for (int rank = 0; rank < std::ssize(all); ++rank) {
    PhaseSeconds seconds;
    std::memcpy(seconds.data(), all[rank].data(), sizeof seconds);
    for (size_t i = 0; i < seconds.size(); ++i) times.seconds[i] += seconds[i] / ranks.size();
    if (on_own_share(seconds) <= longest) continue;
    longest = on_own_share(seconds);
    times.slowest_rank = rank;
    times.slowest_host = hosts[rank];
  }
  if (longest > 0) times.slowness = longest / on_own_share(times.seconds);
  return times;
}

}  // namespace gourmet
