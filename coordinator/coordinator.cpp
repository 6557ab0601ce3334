#include "coordinator/coordinator.h"

#include <unistd.h>

#include <array>

#include "common/json_file.h"
#include "common/log.h"
#include "coordinator/dealing.h"
#include "coordinator/stages.h"

namespace gourmet {
namespace {

/// A pool worker that has been silent this long no longer counts.
constexpr double kWorkerSilenceSeconds = 60;

std::string advertised_host(const Config& config, bool many_hosts) {
  if (config.coordinator().has_host()) return config.coordinator().host();
  const char* nodes = std::getenv("SLURM_JOB_NUM_NODES");
  if (!many_hosts && (nodes == nullptr || std::string_view(nodes) == "1")) return {};
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size());
  return name.data();
}

Reply nothing() {
  Reply reply;
  reply.mutable_nothing();
  return reply;
}

}  // namespace

Coordinator::Coordinator(const Config& config, const Corpus& corpus, bool many_hosts)
    : corpus_(corpus),
      run_(config.run()),
      lock_(run_.coordinator_lock(), fmt::format("{} already has a coordinator; stop that one first", run_.root())),
      socket_(run_, advertised_host(config, many_hosts), config.coordinator().port()) {
  address_.set_endpoint(socket_.endpoint());
  address_.set_instance(unique_id());
  publish_address();
}

void Coordinator::publish_address() const { write_file_atomically(run_.coordinator_address(), to_json(address_)); }

void Coordinator::serve(const std::stop_token& stop) {
  while (!stop.stop_requested() && address_.finished_stages().empty()) {
    auto request = socket_.receive(std::chrono::milliseconds(100));
    if (!request) continue;
    try {
      answer(*request);
    } catch (const std::exception& error) {
      Reply reply;
      reply.set_refusal(error.what());
      socket_.send(request->sender, reply);
    }
  }
}

void Coordinator::answer(Received<Request>& request) {
  const Request& message = request.message;
  Reply reply = nothing();
  switch (message.kind_case()) {
    case Request::kStart:
      start(message.start());
      break;
    case Request::kShare:
      // One that was asked for ahead, before a stage stopped early.
      if (!broker_ || message.share().generation() != start_.generation()) return;
      *reply.mutable_share() = share(message.share());
      break;
    case Request::kWeights:
      if (message.weights().generation() != start_.generation()) return;
      weights_header_ = message.weights();
      weights_ = std::move(request.weights);
      return;
    case Request::kJob:
      return lend(message.job(), request.sender);
    case Request::kFinish:
      address_.set_finished_stages(stages_digest(start_.config()));
      publish_address();
      break;
    case Request::KIND_NOT_SET:
      return;
  }
  socket_.send(request.sender, reply);
}

void Coordinator::check_corpus(const std::string& fingerprint) const {
  if (fingerprint != corpus_.fingerprint()) {
    throw UserError("this process and the coordinator of {} have different corpora; give both the same RUN.yaml",
                    run_.root());
  }
}

void Coordinator::start(const Start& start) {
  check_corpus(start.corpus_fingerprint());
  if (start.ranks() < 1) throw UserError("a run needs a rank");
  start_ = start;
  broker_.emplace(start.config(), corpus_, start.plan());
  dealt_.clear();
  // They may come from steps that a restart has lost.
  weights_.rebuild();
  weights_asked_at_.reset();
}

Share Coordinator::share(const ShareRequest& request) {
  if (request.step() == broker_->step() + 1) {
    std::optional<PlannedStep> planned = broker_->take_step();
    if (!planned) throw UserError("step {} is past the end of the run", request.step());
    std::erase_if(workers_, [](const auto& worker) { return worker.second.seconds() > kWorkerSilenceSeconds; });
    std::vector<Share> shares = deal(std::move(planned->examples), start_.ranks(), corpus_, start_.config().model());
    *shares[0].mutable_plan_after() = std::move(planned->plan_after);
    shares[0].set_wants_weights(wants_weights());
    shares[0].set_pool_workers(static_cast<int>(workers_.size()));
    dealt_[request.step()] = {std::move(shares), start_.ranks()};
  }
  Dealt& dealt = dealt_.at(request.step());
  Share share = std::move(dealt.shares.at(request.rank()));
  if (--dealt.unclaimed == 0) dealt_.erase(request.step());
  share.set_generation(start_.generation());
  share.set_step(request.step());
  return share;
}

// Half of the allowed staleness goes to planning ahead and a quarter to this interval, which leaves a quarter for the
// weights to travel.
bool Coordinator::wants_weights() {
  const int interval = start_.config().pool().max_staleness() / 4;
  if (workers_.empty() || !broker_->look_ahead()) return false;
  if (weights_asked_at_ && broker_->step() < *weights_asked_at_ + interval) return false;
  weights_asked_at_ = broker_->step();
  return true;
}

void Coordinator::lend(const JobRequest& request, const std::string& worker) {
  check_corpus(request.corpus_fingerprint());
  if (!workers_.contains(request.worker())) log::info("a pool worker has joined");
  workers_[request.worker()].restart();
  if (!broker_ || weights_.empty()) return socket_.send(worker, nothing());

  const bool same_start = request.weights_generation() == start_.generation();
  if (same_start) broker_->accept(request.finished(), request.weights_step());
  std::optional<Job> job = broker_->lend(std::max(request.sentences(), 1), weights_header_.step());
  if (!job) return socket_.send(worker, nothing());

  Reply reply;
  *reply.mutable_job() = *std::move(job);
  zmq::message_t weights;
  if (!same_start || request.weights_step() != weights_header_.step()) {
    *reply.mutable_job()->mutable_weights() = weights_header_;
    weights.copy(weights_);
  }
  socket_.send(worker, reply, std::move(weights));
}

}  // namespace gourmet
