#pragma once

#include "coordinator/sockets.h"

namespace gourmet {

/// Asks a run's coordinator, which it finds through the run folder, and finds again when the run restarts.
class Caller {
 public:
  Caller(RunFolder run, int timeout_seconds) : run_(std::move(run)), timeout_seconds_(timeout_seconds) {}

  /// The reply; or nothing if the run has finished, either since our last call or with these stages.
  /// Throws a UserError after the timeout. The coordinator may get the request more than once.
  std::optional<Received<Reply>> call(const Request& request, const std::string& stages_digest = {});

  const CoordinatorAddress& address() const { return address_; }

 private:
  RunFolder run_;
  int timeout_seconds_;
  CoordinatorAddress address_;
  std::optional<ClientSocket> socket_;
};

}  // namespace gourmet
