#pragma once

#include <array>
#include <bit>
#include <cmath>

#include "sharding/checkpoint.pb.h"
#include "sharding/world.h"

namespace gourmet {

/// All that the ranks must agree on after a backward pass, in one exchange.
struct StepSums {
  double loss = 0;
  double cross_entropy = 0;
  double squared_gradient_norm = 0;
  /// Those that the loss is over.
  double scored_tokens = 0;
  /// The fields of Totals.
  double target_tokens = 0;
  double source_tokens = 0;
  double synthetic_tokens = 0;
  double pool_tokens = 0;
  double flops = 0;
  /// Ranks that are still writing a checkpoint, that find one due, and that want to pause.
  double writing = 0;
  double save_due = 0;
  double pausing = 0;

  void sum_over(const World& world) {
    auto values = std::bit_cast<std::array<double, sizeof(StepSums) / sizeof(double)>>(*this);
    world.sum(values);
    *this = std::bit_cast<StepSums>(values);
  }

  void add_to(Totals& totals) const {
    totals.set_target_tokens(totals.target_tokens() + std::llround(target_tokens));
    totals.set_source_tokens(totals.source_tokens() + std::llround(source_tokens));
    totals.set_synthetic_tokens(totals.synthetic_tokens() + std::llround(synthetic_tokens));
    totals.set_pool_tokens(totals.pool_tokens() + std::llround(pool_tokens));
    totals.set_flops(totals.flops() + flops);
  }
};

}  // namespace gourmet
