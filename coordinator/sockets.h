#pragma once

#include <chrono>
#include <optional>
#include <zmq.hpp>

#include "common/run_folder.h"
#include "coordinator/messages.pb.h"

/// Encrypted ZeroMQ sockets. Both ends hold the run's one CURVE key, and the server admits no other.
namespace gourmet {

/// Room for the answers to the largest job.
inline constexpr int64_t kLargestRequest = 64 << 20;

/// A random number for telling processes and starts apart. No result depends on it.
uint64_t unique_id();

/// Where the run's coordinator listens, or last did; nothing if none has started.
std::optional<CoordinatorAddress> read_address(const RunFolder& run);

struct Received {
  Request request;
  std::string sender;
};

class ServerSocket {
 public:
  /// Makes the run's key if it has none.
  explicit ServerSocket(const RunFolder& run);

  /// Listens on every interface, or with no `host` on loopback, from now on. Port 0 is any free one.
  void listen(const std::string& host, int port);
  /// Of the last `listen`.
  const std::string& endpoint() const { return endpoint_; }
  /// Also answers key checks while it waits. Malformed and oversized requests are dropped.
  std::optional<Received> receive(std::chrono::milliseconds timeout);
  void send(const std::string& to, const Reply& reply);
  int64_t dropped() const { return dropped_; }

 private:
  void check_key();

  zmq::context_t context_;
  zmq::socket_t gate_;
  zmq::socket_t socket_;
  std::string public_key_;
  std::string endpoint_;
  unsigned receives_ = 0;
  int64_t dropped_ = 0;
};

class ClientSocket {
 public:
  ClientSocket(const RunFolder& run, const std::string& endpoint);

  void send(const Request& request);
  /// Throws the coordinator's refusal as a UserError.
  std::optional<Reply> receive(std::chrono::milliseconds timeout);
  /// For waiting on many at once.
  zmq::socket_ref socket() { return socket_; }

 private:
  zmq::socket_t socket_;
};

}  // namespace gourmet
