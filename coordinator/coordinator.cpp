#include "coordinator/coordinator.h"

#include "common/config.h"
#include "common/json_file.h"
#include "common/log.h"
#include "common/process.h"
#include "coordinator/dealing.h"
#include "coordinator/stages.h"

namespace gourmet {
namespace {

/// A pool worker that has been silent this long no longer counts.
constexpr double kWorkerSilenceSeconds = 60;

Reply nothing() {
  Reply reply;
  reply.mutable_nothing();
  return reply;
}

void check_start(const Start& start) {
  constexpr int kMostRanks = 1 << 16;
  if (start.ranks() < 1 || start.ranks() > kMostRanks) throw UserError("a run has from 1 to {} ranks", kMostRanks);
  check_limits(start.config());
  const auto is_count = [](int64_t value) { return value >= 0 && value < int64_t{1} << 53; };
  const PlanState& plan = start.plan();
  const auto& stages = start.config().stages();
  const bool sound = !stages.empty() && is_count(plan.step()) && is_count(plan.stage()) && plan.stage() < INT32_MAX &&
                     is_count(plan.stage_step()) &&
                     std::ranges::all_of(
                         plan.cursors(), [&](const auto& cursor) { return is_count(cursor.second); }) &&
                     std::ranges::none_of(stages, [](const StageConfig& stage) { return stage.tasks().empty(); });
  if (!sound) throw UserError("the run's plan makes no sense; run the same Gourmet version on all hosts");
}

}  // namespace

Coordinator::Coordinator(const Config& config, const Corpus& corpus, bool many_hosts)
    : corpus_(corpus),
      run_(config.run()),
      lock_(run_.coordinator_lock(), fmt::format("{} already has a coordinator; stop that one first", run_.root())),
      socket_(run_) {
  fs::remove(run_.knock());
  address_.set_instance(unique_id());
  listen(config.coordinator().has_host() ? config.coordinator().host()
         : many_hosts                    ? this_host()
                                         : "",
         config.coordinator().port());
}

void Coordinator::listen(const std::string& host, int port) {
  socket_.listen(host, port);
  address_.set_endpoint(socket_.endpoint());
  address_.set_only_from_host(host.empty() ? this_host() : "");
  publish_address();
}

// Only a process that can write in the run folder opens the port, and it still needs the key.
void Coordinator::answer_knock() {
  if (address_.only_from_host().empty() || since_knock_check_.seconds() < 1) return;
  since_knock_check_.restart();
  if (std::error_code next_time; !fs::exists(run_.knock(), next_time)) return;
  log::info("a process on another host has called; the coordinator now listens on every interface");
  // The port that was asked for is taken, on loopback.
  listen(this_host(), 0);
}

void Coordinator::publish_address() const { write_file_atomically(run_.coordinator_address(), to_json(address_)); }

void Coordinator::serve(const std::stop_token& stop) {
  while (!stop.stop_requested() && address_.finished_stages().empty()) {
    answer_knock();
    if (const auto request = socket_.receive(std::chrono::milliseconds(100))) handle(*request);
  }
}

void Coordinator::handle(const Received& received) {
  try {
    answer(received);
  } catch (const std::exception& error) {
    losses_.set_dropped_messages(losses_.dropped_messages() + 1);
    Reply reply;
    reply.set_refusal(error.what());
    socket_.send(received.sender, reply);
  }
}

void Coordinator::answer(const Received& received) {
  const Request& message = received.request;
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
      weights_ = message.weights();
      return;
    case Request::kJob:
      return lend(message.job(), received.sender);
    case Request::kPulse:
      if (!roll_call_) return;
      if (start_.hosted() && message.pulse().rank() == 0) host_rank_ = message.pulse();
      *reply.mutable_host_rank() = host_rank_;
      if (const std::optional<std::string> fault = roll_call_->hear(message.pulse())) reply.set_refusal(*fault);
      break;
    case Request::kFinish:
      address_.set_finished_stages(stages_digest(start_.config()));
      publish_address();
      break;
    case Request::KIND_NOT_SET:
      return;
  }
  socket_.send(received.sender, reply);
}

void Coordinator::check_corpus(const std::string& fingerprint) const {
  if (fingerprint != corpus_.fingerprint()) {
    throw UserError("this process and the coordinator of {} have different corpora; give both the same RUN.yaml",
                    run_.root());
  }
}

void Coordinator::start(const Start& start) {
  check_corpus(start.corpus_fingerprint());
  check_start(start);
  // A start that is refused leaves the one before as it is.
  broker_ = std::make_unique<Broker>(start.config(), corpus_, start.plan());
  start_ = start;
  dealt_.clear();
  roll_call_.emplace(start.ranks(), start.config().coordinator().timeout(), start.config().job().stall_timeout());
  // They may come from steps that a restart has lost.
  weights_.reset();
  weights_asked_at_.reset();
}

Share Coordinator::share(const ShareRequest& request) {
  if (request.step() == broker_->step() + 1) {
    std::optional<PlannedStep> planned = broker_->take_step();
    if (!planned) throw UserError("step {} is past the end of the run", request.step());
    std::erase_if(workers_, [](const auto& worker) { return worker.second.seconds() > kWorkerSilenceSeconds; });
    std::vector<Share> shares = deal(*planned, start_.ranks(), corpus_, start_.config().model());
    *shares[0].mutable_plan_after() = std::move(planned->plan_after);
    shares[0].set_wants_weights(wants_weights(planned->teacher_step));
    PoolState& pool = *shares[0].mutable_pool() = losses_;
    pool.set_workers(static_cast<int>(workers_.size()));
    pool.set_staleness(planned->staleness);
    pool.set_dropped_messages(losses_.dropped_messages() + socket_.dropped());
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
// weights to travel. A fixed teacher is asked for as its stage starts, and again only if it has not come.
bool Coordinator::wants_weights(std::optional<int64_t> teacher_step) {
  const int interval = start_.config().pool().max_staleness() / 4;
  if (workers_.empty() || !broker_->look_ahead()) return false;
  if (teacher_step && weights_ && weights_->step() == *teacher_step) return false;
  if (teacher_step && weights_asked_at_ <= teacher_step) weights_asked_at_.reset();
  if (weights_asked_at_ && broker_->step() < *weights_asked_at_ + interval) return false;
  weights_asked_at_ = broker_->step();
  return true;
}

void Coordinator::lend(const JobRequest& request, const std::string& worker) {
  check_corpus(request.corpus_fingerprint());
  if (!workers_.contains(request.worker())) log::info("a pool worker has joined");
  workers_[request.worker()].restart();
  const bool same_start = broker_ && request.weights_generation() == start_.generation();
  const int accepted = same_start ? broker_->accept(request.job(), request.answers(), request.weights_step()) : 0;
  losses_.set_discarded_sentences(losses_.discarded_sentences() + request.answers().lengths_size() - accepted);
  if (!broker_ || !weights_) return socket_.send(worker, nothing());

  // A job may be half as large again as was asked.
  const auto most =
      static_cast<int>(kLargestRequest / 2 / token_bytes(corpus_.vocabulary()) / (corpus_.max_length() + 1));
  std::optional<Job> job = broker_->lend(std::clamp(request.sentences(), 1, most), weights_->step());
  if (!job) return socket_.send(worker, nothing());

  Reply reply;
  *reply.mutable_job() = *std::move(job);
  if (!same_start || request.weights_step() != weights_->step()) *reply.mutable_job()->mutable_weights() = *weights_;
  socket_.send(worker, reply);
}

}  // namespace gourmet
