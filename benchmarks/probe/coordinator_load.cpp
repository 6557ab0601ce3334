#include <deque>
#include <nlohmann/json.hpp>
#include <numeric>

#include "benchmarks/probe/probe.h"
#include "common/stopwatch.h"
#include "coordinator/caller.h"
#include "coordinator/examples.h"
#include "coordinator/stages.h"

namespace gourmet::probe {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t kGeneration = 1;

/// Answers each job with made-up sentences, after the time that a GPU would take.
class SimulatedWorker {
 public:
  SimulatedWorker(const RunSetup& setup, const std::string& endpoint, double speed)
      : socket_(setup.run, endpoint), speed_(speed), vocabulary_(setup.corpus.vocabulary()) {
    JobRequest& asking = *request_.mutable_job();
    asking.set_worker(unique_id());
    asking.set_corpus_fingerprint(setup.corpus.fingerprint());
    asking.set_sentences(8192);
  }

  void poll() {
    if (!waits_ && working_.seconds() >= seconds_needed_) {
      socket_.send(request_);
      waits_ = true;
    } else if (const std::optional<Reply> reply = waits_ ? socket_.receive(0ms) : std::nullopt) {
      take(reply->job());
    }
  }

 private:
  void take(const Job& job) {
    constexpr int kLength = 20;
    constexpr double kIdleSeconds = 0.05;
    JobRequest& asking = *request_.mutable_job();
    asking.set_job(job.id());
    if (job.has_weights()) {
      asking.set_weights_generation(job.weights().generation());
      asking.set_weights_step(job.weights().step());
    }
    const int64_t sentences = count_of(job.examples());
    Answers& answers = *asking.mutable_answers();
    if (answers.lengths_size() != sentences) answers.Clear();
    for (Tokens sentence(kLength); answers.lengths_size() < sentences; append(sentence, vocabulary_, answers)) {
      std::iota(sentence.begin(), sentence.end(), answers.lengths_size() % (vocabulary_.pieces() - kLength));
    }
    seconds_needed_ = sentences > 0 ? static_cast<double>(sentences) * kLength / speed_ : kIdleSeconds;
    working_.restart();
    waits_ = false;
  }

  ClientSocket socket_;
  double speed_;
  const Vocabulary& vocabulary_;
  Request request_;
  bool waits_ = false;
  Stopwatch working_;
  double seconds_needed_ = 0;
};

std::string start_run(const RunSetup& setup, int ranks) {
  Request request;
  Start& start = *request.mutable_start();
  *start.mutable_config() = setup.config;
  start.set_corpus_fingerprint(setup.corpus.fingerprint());
  start.set_ranks(ranks);
  start.set_generation(kGeneration);
  Caller coordinator(setup.run, setup.config.coordinator().timeout());
  coordinator.call(request);
  return coordinator.address().endpoint();
}

void ask_for_share(ClientSocket& socket, int rank, int64_t step) {
  Request request;
  request.mutable_share()->set_generation(kGeneration);
  request.mutable_share()->set_rank(rank);
  request.mutable_share()->set_step(step);
  socket.send(request);
}

Share receive_share(ClientSocket& socket) {
  std::optional<Reply> reply = socket.receive(0ms);
  if (!reply) reply = socket.receive(60s);
  return std::move(*reply.value().mutable_share());
}

void announce_weights(ClientSocket& socket, int64_t step) {
  Request request;
  request.mutable_weights()->set_generation(kGeneration);
  request.mutable_weights()->set_step(step);
  socket.send(request);
}

struct Tally {
  Stopwatch clock;
  int64_t sentences = 0;
  int64_t synthetic = 0;
  int64_t from_pool = 0;

  void add(const std::vector<DealtExample>& examples) {
    sentences += std::ssize(examples);
    synthetic += std::ranges::count_if(examples, &DealtExample::is_synthetic);
    from_pool += std::ranges::count_if(examples, [](const DealtExample& e) { return !e.synthetic.empty(); });
  }
};

}  // namespace

void load_coordinator(const RunSetup& setup, const Load& load) {
  const std::string endpoint = start_run(setup, load.ranks);
  std::deque<SimulatedWorker> pool;
  for (int i = 0; i < load.pool_workers; ++i) pool.emplace_back(setup, endpoint, load.pool_speed);
  std::deque<ClientSocket> ranks;
  for (int rank = 0; rank < load.ranks; ++rank) ask_for_share(ranks.emplace_back(setup.run, endpoint), rank, 1);

  // The first quarter lets the pool get ahead. The last is not timed either: there the coordinator has less to plan.
  const int64_t steps = last_step(setup.config, {});
  const int64_t quarter = steps / 4;
  Tally tally;
  int pool_workers = 0;
  for (int64_t step = 1; step <= 3 * quarter; ++step) {
    if (step == quarter + 1) tally = {};
    for (int rank = 0; rank < load.ranks; ++rank) {
      const Share share = receive_share(ranks[rank]);
      ask_for_share(ranks[rank], rank, step + 1);
      if (share.wants_weights()) announce_weights(ranks[rank], step - 1);
      if (rank == 0) pool_workers = share.pool().workers();
      tally.add(unpack(share.examples(), setup.corpus));
    }
    for (SimulatedWorker& worker : pool) worker.poll();
  }
  // A step has at least its budget of tokens.
  fmt::print("{}\n", nlohmann::json{{"seconds", tally.clock.seconds()},
                                    {"target_tokens", 2 * quarter * setup.config.train().batch_tokens()},
                                    {"sentences", tally.sentences},
                                    {"synthetic", tally.synthetic},
                                    {"from_pool", tally.from_pool},
                                    {"pool_workers", pool_workers}}
                         .dump());
}

}  // namespace gourmet::probe
