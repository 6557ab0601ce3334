#pragma once

#include <chrono>
#include <optional>
#include <zmq.hpp>

#include "common/run_folder.h"
#include "coordinator/messages.pb.h"

/// Encrypted ZeroMQ sockets. Both ends hold the run's one CURVE key, and the server admits no other.
namespace gourmet {

/// A random number for telling processes and starts apart. No result depends on it.
uint64_t unique_id();

/// Where the run's coordinator listens, or last did; nothing if none has started.
std::optional<CoordinatorAddress> read_address(const RunFolder& run);

template <class Message>
struct Received {
  Message message;
  /// The frame after the message, if any.
  zmq::message_t weights;
  /// On the server, who sent it.
  std::string sender;
};

class ServerSocket {
 public:
  /// Makes the run's key if it has none. With no `host`, it listens on loopback only.
  ServerSocket(const RunFolder& run, const std::string& host, int port);

  const std::string& endpoint() const { return endpoint_; }
  /// Also answers key checks while it waits. Malformed requests are dropped.
  std::optional<Received<Request>> receive(std::chrono::milliseconds timeout);
  void send(const std::string& to, const Reply& reply, zmq::message_t weights = {});

 private:
  void check_key();

  zmq::context_t context_;
  zmq::socket_t gate_;
  zmq::socket_t socket_;
  std::string public_key_;
  std::string endpoint_;
};

class ClientSocket {
 public:
  ClientSocket(const RunFolder& run, const std::string& endpoint);

  void send(const Request& request, zmq::message_t weights = {});
  /// Throws the coordinator's refusal as a UserError.
  std::optional<Received<Reply>> receive(std::chrono::milliseconds timeout);

 private:
  zmq::context_t context_;
  zmq::socket_t socket_;
};

}  // namespace gourmet
