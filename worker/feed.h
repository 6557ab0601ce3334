#pragma once

#include <thread>

#include "coordinator/coordinator.h"
#include "sharding/world.h"
#include "worker/pool_weights.h"

namespace gourmet {

/// A rank's line to the coordinator, which rank 0 hosts on a thread unless one is already running.
class Feed {
 public:
  Feed(const World& world, const Config& config, const Corpus& corpus);

  /// Has the plan go on from rank 0's `state`. All ranks call it together.
  void start(const PlanState& state);
  /// Where the coordinator listens, once started.
  const std::string& endpoint() const { return endpoint_; }
  /// This rank's share of the next step. With `more`, the one after is asked for at once.
  Share next(bool more);
  /// Rank 0 gives the pool the weights that `step` steps have made, if the coordinator has asked for some.
  void offer_weights(const Transformer& model, int64_t step);
  /// Rank 0 lets the coordinator and the pool go.
  void finish();

 private:
  void ask();

  const World& world_;
  const Config& config_;
  const Corpus& corpus_;
  RunFolder run_;
  std::optional<Coordinator> hosted_;
  std::jthread hosting_;
  std::string endpoint_;
  std::optional<ClientSocket> socket_;
  /// On rank 0.
  std::optional<PoolWeightsWriter> weights_;
  bool owes_weights_ = false;
  ShareRequest wanted_;
};

}  // namespace gourmet
