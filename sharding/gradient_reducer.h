#pragma once

#include <map>

#include "sharding/collectives.h"
#include "sharding/partition.h"

namespace gourmet {

/// Sums each bucket of gradients on its owner, starting while the backward pass is still at work on earlier layers.
/// Buckets go in one fixed order, last first, so ranks agree on it whatever their batches.
class GradientReducer {
 public:
  GradientReducer(Parameters& parameters, const Partition& partition, Collectives& collectives)
      : parameters_(parameters), buckets_(partition.buckets()), collectives_(collectives), unsent_(buckets_.size()) {}

  /// Call before a step's last backward pass, if this rank has one.
  void overlap_next_backward();
  /// Sends what is left, and waits.
  void finish();

 private:
  void send_down_to(int64_t complete_from);

  Parameters& parameters_;
  const std::vector<Bucket>& buckets_;
  Collectives& collectives_;
  size_t unsent_;
  /// Offsets and ends of the parameters whose gradients are still to come.
  std::map<int64_t, int64_t> incomplete_;
};

}  // namespace gourmet
