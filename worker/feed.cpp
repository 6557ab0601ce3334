#include "worker/feed.h"

#include "common/errors.h"
#include "coordinator/caller.h"
#include "models/device_memory.h"

namespace gourmet {

Feed::Feed(const World& world, const Config& config, const Corpus& corpus)
    : world_(world), config_(config), corpus_(corpus), run_(config.run()) {
  if (!world.leads() || FileLock::taken(run_.coordinator_lock())) return;
  hosted_.emplace(config, corpus, world.many_hosts());
  hosting_ = std::jthread([this](const std::stop_token& stop) { hosted_->serve(stop); });
}

void Feed::start(const PlanState& state) {
  const std::string generation = world_.broadcast(std::to_string(unique_id()));
  wanted_.set_generation(std::stoull(generation));
  wanted_.set_step(state.step() + 1);
  wanted_.set_rank(world_.rank());

  std::string endpoint;
  world_.together([&] {
    if (!world_.leads()) return;
    Request request;
    Start& start = *request.mutable_start();
    *start.mutable_config() = config_;
    *start.mutable_plan() = state;
    start.set_corpus_fingerprint(corpus_.fingerprint());
    start.set_ranks(world_.size());
    start.set_generation(wanted_.generation());
    Caller coordinator(run_, config_.coordinator().timeout());
    coordinator.call(request);
    endpoint = coordinator.address().endpoint();
    if (world_.many_hosts() && endpoint.starts_with("tcp://127.")) {
      throw UserError("the ranks are on several hosts, but the coordinator listens on loopback; set coordinator.host");
    }
    weights_.emplace(run_, endpoint);
  });
  endpoint = world_.broadcast(endpoint);
  world_.together([&] { shares_.emplace(run_, endpoint); });
  ask();
}

void Feed::ask() {
  Request request;
  *request.mutable_share() = wanted_;
  shares_->send(request);
}

Share Feed::next(bool more) {
  const int timeout = config_.coordinator().timeout();
  for (const Stopwatch waiting; waiting.seconds() < timeout;) {
    auto reply = shares_->receive(std::chrono::seconds(1));
    if (!reply) continue;
    wanted_.set_step(wanted_.step() + 1);
    if (more) ask();
    return std::move(*reply->message.mutable_share());
  }
  throw UserError("the coordinator has not answered for {} s; start it and the run again", timeout);
}

void Feed::publish(const Transformer& model, int64_t step) {
  const Tensor& values = model.parameters().values();
  auto copy = std::make_unique<Tensor>(transfer_buffer(values.numel(), at::kBFloat16, values.device()).copy_(values));
  void* bytes = copy->data_ptr();
  const auto release = [](void* /*bytes*/, void* owner) { delete static_cast<Tensor*>(owner); };
  zmq::message_t payload(bytes, values.numel() * sizeof(at::BFloat16), release, copy.release());
  Request request;
  request.mutable_weights()->set_generation(wanted_.generation());
  request.mutable_weights()->set_step(step);
  *request.mutable_weights()->mutable_model() = model.config();
  weights_->send(request, std::move(payload));
}

void Feed::finish() {
  if (!world_.leads()) return;
  Request request;
  request.mutable_finish();
  weights_->send(request);
  // The model is saved by now, so a coordinator that has gone is no reason to fail.
  weights_->receive(std::chrono::seconds(config_.coordinator().timeout()));
}

}  // namespace gourmet
