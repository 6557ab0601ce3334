#include "coordinator/sockets.h"

#include <sys/resource.h>

#include <array>
#include <random>
#include <utility>
#include <zmq_addon.hpp>

#include "common/errors.h"
#include "common/files.h"
#include "common/json_file.h"

namespace gourmet {
namespace {

/// A CURVE key in Z85, and its terminator.
constexpr size_t kKeyLength = 40;
using KeyText = std::array<char, kKeyLength + 1>;

struct KeyPair {
  std::string secret;
  std::string published;
};

KeyPair read_keys(const RunFolder& run) {
  const std::string secret = read_file(run.key());
  KeyText published{};
  if (secret.size() != kKeyLength || zmq_curve_public(published.data(), secret.c_str()) != 0) {
    throw UserError("{} is not a key; stop the run, delete the file and start again", run.key());
  }
  return {secret, published.data()};
}

void create_key(const RunFolder& run) {
  KeyText secret{};
  KeyText published{};
  if (zmq_curve_keypair(published.data(), secret.data()) != 0) {
    throw UserError("this ZeroMQ was built without CURVE; build Gourmet against one with libsodium");
  }
  write_file_atomically(run.key(), secret.data(), Readers::owner);
}

std::vector<zmq::message_t> receive_frames(zmq::socket_t& socket) {
  std::vector<zmq::message_t> frames;
  std::ignore = zmq::recv_multipart(socket, std::back_inserter(frames), zmq::recv_flags::dontwait);
  return frames;
}

void send_message(zmq::socket_t& socket, const google::protobuf::Message& message) {
  zmq::message_t frame(message.ByteSizeLong());
  std::ignore = message.SerializeWithCachedSizesToArray(frame.data<uint8_t>());
  socket.send(frame, zmq::send_flags::none);
}

/// One I/O thread serves all of a process's client sockets.
zmq::context_t& client_context() {
  static zmq::context_t& context = *new zmq::context_t();
  return context;
}

void allow_many_open_files() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

/// A signal only cuts the wait short.
void wait_for_input(std::span<zmq::pollitem_t> items, std::chrono::milliseconds timeout) {
  if (zmq_poll(items.data(), static_cast<int>(items.size()), timeout.count()) < 0 && errno != EINTR)
    throw zmq::error_t();
}

}  // namespace

uint64_t unique_id() {
  std::random_device source;
  return std::uniform_int_distribution<uint64_t>(1)(source);
}

std::optional<CoordinatorAddress> read_address(const RunFolder& run) {
  if (!fs::exists(run.coordinator_address())) return std::nullopt;
  CoordinatorAddress address;
  read_json_file(run.coordinator_address(), address);
  return address;
}

ServerSocket::ServerSocket(const RunFolder& run)
    : gate_(context_, zmq::socket_type::rep), socket_(context_, zmq::socket_type::router) {
  if (!fs::exists(run.key())) create_key(run);
  const KeyPair keys = read_keys(run);
  public_key_.resize(kKeyLength * 4 / 5);
  zmq_z85_decode(reinterpret_cast<uint8_t*>(public_key_.data()), keys.published.c_str());

  // ZeroMQ's authentication protocol (RFC 27) asks this address about each peer; with no listener, all are let in.
  gate_.set(zmq::sockopt::linger, 0);
  gate_.bind("inproc://zeromq.zap.01");
  socket_.set(zmq::sockopt::linger, 1000);
  // All ranks connect at once, and each takes a file descriptor.
  socket_.set(zmq::sockopt::backlog, 4096);
  allow_many_open_files();
  // ZeroMQ hangs up on a peer that announces more, before it takes any memory.
  socket_.set(zmq::sockopt::maxmsgsize, 2 * kLargestRequest);
  socket_.set(zmq::sockopt::zap_domain, "gourmet");
  socket_.set(zmq::sockopt::curve_server, true);
  socket_.set(zmq::sockopt::curve_secretkey, keys.secret);
}

void ServerSocket::listen(const std::string& host, int port) {
  try {
    socket_.bind(fmt::format("tcp://{}:{}", host.empty() ? "127.0.0.1" : "*", port == 0 ? "*" : std::to_string(port)));
  } catch (const zmq::error_t& error) {
    throw UserError("the coordinator cannot listen on port {}: {}; change or remove coordinator.port", port,
                    error.what());
  }
  const std::string bound = socket_.get(zmq::sockopt::last_endpoint);
  endpoint_ = host.empty() ? bound : fmt::format("tcp://{}{}", host, bound.substr(bound.rfind(':')));
}

void ServerSocket::check_key() {
  enum Frame { kVersion, kRequestId, kDomain, kAddress, kIdentity, kMechanism, kKey };
  const std::vector<zmq::message_t> frames = receive_frames(gate_);
  if (frames.empty()) return;
  const bool admitted = frames.size() > kKey && frames[kKey].to_string_view() == public_key_;
  const std::array<zmq::const_buffer, 6> verdict{zmq::str_buffer("1.0"),
                                                 zmq::buffer(frames[kRequestId].to_string_view()),
                                                 admitted ? zmq::str_buffer("200") : zmq::str_buffer("400")};
  zmq::send_multipart(gate_, verdict);
}

std::optional<Received> ServerSocket::receive(std::chrono::milliseconds timeout) {
  // A busy server skips the system calls of a wait, but for now and then.
  constexpr unsigned kReceivesPerKeyCheck = 16;
  std::vector<zmq::message_t> frames;
  if (++receives_ % kReceivesPerKeyCheck != 0) frames = receive_frames(socket_);
  if (frames.empty()) {
    std::array<zmq::pollitem_t, 2> items{{{gate_.handle(), 0, ZMQ_POLLIN, 0}, {socket_.handle(), 0, ZMQ_POLLIN, 0}}};
    wait_for_input(items, timeout);
    if (items[0].revents != 0) check_key();
    frames = receive_frames(socket_);
  }
  if (frames.empty()) return std::nullopt;
  Received received;
  if (frames.size() != 2 || std::cmp_greater(frames[1].size(), kLargestRequest) ||
      !received.request.ParseFromString(frames[1].to_string_view()) ||
      received.request.kind_case() == Request::KIND_NOT_SET) {
    ++dropped_;
    return std::nullopt;
  }
  received.sender = frames[0].to_string();
  return received;
}

void ServerSocket::send(const std::string& to, const Reply& reply) {
  socket_.send(zmq::buffer(to), zmq::send_flags::sndmore);
  send_message(socket_, reply);
}

ClientSocket::ClientSocket(const RunFolder& run, const std::string& endpoint)
    : socket_(client_context(), zmq::socket_type::dealer) {
  const KeyPair keys = read_keys(run);
  socket_.set(zmq::sockopt::linger, 0);
  socket_.set(zmq::sockopt::curve_serverkey, keys.published);
  socket_.set(zmq::sockopt::curve_publickey, keys.published);
  socket_.set(zmq::sockopt::curve_secretkey, keys.secret);
  // A socket that the server has turned away would block a sender for ever; the caller's wait for a reply times out.
  socket_.set(zmq::sockopt::sndtimeo, 0);
  socket_.connect(endpoint);
}

void ClientSocket::send(const Request& request) { send_message(socket_, request); }

std::optional<Reply> ClientSocket::receive(std::chrono::milliseconds timeout) {
  std::array<zmq::pollitem_t, 1> items{{{socket_.handle(), 0, ZMQ_POLLIN, 0}}};
  if (timeout.count() > 0) wait_for_input(items, timeout);
  const std::vector<zmq::message_t> frames = receive_frames(socket_);
  Reply reply;
  if (frames.empty() || !reply.ParseFromString(frames[0].to_string_view())) return std::nullopt;
  if (reply.has_refusal()) throw UserError("{}", reply.refusal());
  return reply;
}

}  // namespace gourmet
