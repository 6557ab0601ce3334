#include "worker/feed.h"

#include "common/errors.h"
#include "coordinator/caller.h"
#include "coordinator/stages.h"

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

  world_.together([&] {
    if (!world_.leads()) return;
    Request request;
    Start& start = *request.mutable_start();
    *start.mutable_config() = config_;
    *start.mutable_plan() = state;
    start.set_corpus_fingerprint(corpus_.fingerprint());
    start.set_ranks(world_.size());
    start.set_hosted(hosted_.has_value());
    start.set_generation(wanted_.generation());
    Caller coordinator(run_, config_.coordinator().timeout(), world_.many_hosts());
    coordinator.call(request);
    endpoint_ = coordinator.address().endpoint();
    weights_.emplace(run_);
  });
  endpoint_ = world_.broadcast(endpoint_);
  world_.together([&] { socket_.emplace(run_, endpoint_); });
  ask();
}

void Feed::ask() {
  Request request;
  *request.mutable_share() = wanted_;
  socket_->send(request);
}

Share Feed::next(bool more) {
  if (std::optional<WeightsHeader> written = weights_ ? weights_->finished() : std::nullopt) {
    Request request;
    *request.mutable_weights() = *std::move(written);
    socket_->send(request);
  }
  // The watchdog speaks first if the coordinator has gone. Waits are counted, since a clock runs on in a suspended job.
  const int timeout = 2 * config_.coordinator().timeout() + 30;
  for (int waited = 0; waited < timeout; ++waited) {
    auto reply = socket_->receive(std::chrono::seconds(1));
    if (!reply) continue;
    wanted_.set_step(wanted_.step() + 1);
    if (more) ask();
    owes_weights_ = owes_weights_ || reply->share().wants_weights();
    return std::move(*reply->mutable_share());
  }
  throw UserError("the coordinator has sent no batch for {} s; start the run again", timeout);
}

void Feed::offer_weights(const Transformer& model, int64_t step) {
  if (!owes_weights_ || weights_->busy()) return;
  owes_weights_ = false;
  WeightsHeader header;
  header.set_generation(wanted_.generation());
  header.set_step(step);
  for (TaskConfig& task : all_tasks(config_)) *header.add_tasks() = std::move(task);
  weights_->start(model, std::move(header));
}

void Feed::finish() {
  if (!world_.leads()) return;
  Request request;
  request.mutable_finish();
  socket_->send(request);
  // The model is saved by now, so a coordinator that has gone is no reason to fail.
  socket_->receive(std::chrono::seconds(config_.coordinator().timeout()));
}

}  // namespace gourmet
