#pragma once

#include <map>

#include "sharding/collectives.h"
#include "sharding/partition.h"

namespace gourmet {

/// Sums each bucket of gradients on its owners, starting while the backward pass is still at work on earlier layers.
/// Buckets go in one fixed order, last first, so ranks agree on it whatever their batches.
class GradientReducer {
 public:
  GradientReducer(Parameters& parameters, const std::vector<Bucket>& buckets, int ranks, Collectives& collectives);
  GradientReducer(const GradientReducer&) = delete;
  GradientReducer& operator=(const GradientReducer&) = delete;
  ~GradientReducer() { parameters_.on_gradient = nullptr; }

  /// Call before each backward pass. Buckets go during a step's last.
  void expect_backward(bool last);
  /// Sends what is left, and waits.
  void finish();

 private:
  void note_complete(const Parameter& parameter);
  void send_down_to(size_t bucket);

  Parameters& parameters_;
  const std::vector<Bucket>& buckets_;
  Collectives& collectives_;
  bool sending_ = false;
  size_t unsent_;
  size_t incomplete_buckets_ = 0;
  /// Offsets and ends of the parameters whose gradients are still to come.
  std::map<int64_t, int64_t> incomplete_;
};

}  // namespace gourmet
