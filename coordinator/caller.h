#pragma once

#include "coordinator/sockets.h"

namespace gourmet {

/// Asks a run's coordinator, which it finds through the run folder, and finds again when the run restarts.
class Caller {
 public:
  /// With `for_other_hosts`, an address on loopback will not do even on the coordinator's own host.
  Caller(RunFolder run, int timeout_seconds, bool for_other_hosts = false)
      : run_(std::move(run)), timeout_seconds_(timeout_seconds), for_other_hosts_(for_other_hosts) {}

  /// The reply; or nothing if the run has finished, either since our last call or with these stages.
  /// Throws a UserError after the timeout. The coordinator may get the request more than once.
  std::optional<Reply> call(const Request& request, const std::string& stages_digest = {});

  const CoordinatorAddress& address() const { return address_; }

 private:
  RunFolder run_;
  int timeout_seconds_;
  bool for_other_hosts_;
  CoordinatorAddress address_;
  std::optional<ClientSocket> socket_;
};

}  // namespace gourmet
