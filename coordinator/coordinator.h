#pragma once

#include <stop_token>

#include "common/files.h"
#include "common/stopwatch.h"
#include "coordinator/broker.h"
#include "coordinator/roll_call.h"
#include "coordinator/sockets.h"

namespace gourmet {

/// Serves shares to the ranks, and jobs to the pool. It keeps nothing that a checkpoint needs: rank 0 tells
/// it where the plan stands.
class Coordinator {
 public:
  /// Listens, and writes its address to the run folder. It stays on loopback unless `many_hosts` or the
  /// configuration says that it must not, or until a process on another host knocks.
  Coordinator(const Config& config, const Corpus& corpus, bool many_hosts = false);

  /// Returns when the run has finished or on a stop request.
  void serve(const std::stop_token& stop = {});
  /// One request, however malformed, as `serve` does for each.
  void handle(const Received& received);

 private:
  struct Dealt {
    std::vector<Share> shares;
    int unclaimed;
  };

  void listen(const std::string& host, int port);
  void answer_knock();
  void answer(const Received& received);
  void start(const Start& start);
  Share share(const ShareRequest& request);
  bool wants_weights(std::optional<int64_t> teacher_step);
  void lend(const JobRequest& request, const std::string& worker);
  void check_corpus(const std::string& fingerprint) const;
  void publish_address() const;

  const Corpus& corpus_;
  RunFolder run_;
  FileLock lock_;
  ServerSocket socket_;
  CoordinatorAddress address_;
  Stopwatch since_knock_check_;

  Start start_;
  std::unique_ptr<Broker> broker_;
  std::map<int64_t, Dealt> dealt_;
  std::optional<RollCall> roll_call_;
  Pulse host_rank_;
  /// Its two counts only.
  PoolState losses_;

  /// When each pool worker last called.
  std::map<uint64_t, Stopwatch> workers_;
  std::optional<WeightsHeader> weights_;
  std::optional<int64_t> weights_asked_at_;
};

}  // namespace gourmet
