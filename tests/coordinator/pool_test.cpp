#include <thread>

#include "coordinator/coordinator.h"
#include "coordinator/dealing.h"
#include "coordinator/roll_call.h"
#include "tests/support/toy_config.h"

namespace gourmet::testing {
namespace {

using namespace std::chrono_literals;

Config robt_config() { return toy_config({"stages.0={steps: 100, tasks: [{kind: robt}]}", "pool.max_staleness=8"}); }

/// Answers each example with one token, and returns how many the broker keeps.
int answer(Broker& broker, const Job& job, int64_t weights_step, Token token = 300) {
  Answers answers;
  for (int i = 0; i < count_of(job.examples()); ++i) append(Tokens{token}, toy_corpus().vocabulary(), answers);
  return broker.accept(job.id(), answers, weights_step);
}

TEST(Broker, AnswersReachTheirSteps) {
  Broker broker(robt_config(), toy_corpus(), {});
  const Job job = *broker.lend(1000, 0);
  Answers answers;
  const auto answer_to = [](const DealtExample& e) { return Tokens(1 + e.sentence % 3, e.sentence % 400); };
  for (const DealtExample& example : unpack(job.examples(), toy_corpus()))
    append(answer_to(example), toy_corpus().vocabulary(), answers);
  EXPECT_EQ(broker.accept(job.id(), answers, 0), answers.lengths_size());
  for (int step = 1; step <= 4; ++step) {
    const PlannedStep planned = *broker.take_step();
    EXPECT_EQ(planned.staleness, step - 1);
    for (const Share& share : deal(planned, 2, toy_corpus(), robt_config().model())) {
      for (const DealtExample& example : unpack(share.examples(), toy_corpus()))
        EXPECT_EQ(example.synthetic, answer_to(example));
    }
  }
  EXPECT_TRUE(std::ranges::all_of(broker.take_step()->examples, &PlannedExample::awaits_synthesis));
}

TEST(Broker, DiscardsWhatIsStaleLateRepeatedOrMalformed) {
  Broker broker(robt_config(), toy_corpus(), {});
  for (int step = 0; step < 20; ++step) broker.take_step();
  EXPECT_FALSE(broker.lend(5, 11));
  EXPECT_EQ(answer(broker, *broker.lend(5, 20), 11), 0);
  EXPECT_EQ(answer(broker, *broker.lend(5, 20), 20, toy_corpus().vocabulary().pieces()), 0);
  EXPECT_EQ(answer(broker, *broker.lend(5, 20), 20, -1), 0);
  EXPECT_EQ(broker.accept(broker.lend(5, 20)->id(), {}, 20), 0);
  Answers overrun;
  for (int i = 0; i < 5; ++i) overrun.add_lengths(9);
  EXPECT_EQ(broker.accept(broker.lend(5, 20)->id(), overrun, 20), 0);

  const Job good = *broker.lend(5, 20);
  EXPECT_EQ(answer(broker, good, 20), 5);
  EXPECT_EQ(answer(broker, good, 20), 0);

  const Job late = *broker.lend(5, 20);
  for (int step = 0; step < 4; ++step) broker.take_step();
  EXPECT_EQ(answer(broker, late, 20), 0);
}

TEST(Broker, OnlyAFixedTeachersOwnWeightsWillDoHoweverOld) {
  const Config config = toy_config({"stages.1={steps: 20, tasks: [{kind: robt}]}", "pool.max_staleness=8"});
  Broker broker(config, toy_corpus(), {});
  for (int step = 0; step < 35; ++step) broker.take_step();
  EXPECT_FALSE(broker.lend(5, 34));
  EXPECT_EQ(answer(broker, *broker.lend(5, 20), 34), 0);
  EXPECT_EQ(answer(broker, *broker.lend(5, 20), 20), 5);
}

TEST(Broker, WeightsFromBeforeAStageTookItsParentsWillNotDo) {
  const Config config = toy_config({"stages.1={steps: 40, init: parent, tasks: [{kind: robt}]}"});
  Broker broker(config, toy_corpus(), {});
  for (int step = 0; step < 22; ++step) broker.take_step();
  EXPECT_FALSE(broker.lend(5, 19));
  EXPECT_EQ(answer(broker, *broker.lend(5, 20), 20), 5);
}

class ServingCoordinator : public ::testing::Test {
 protected:
  ServingCoordinator() {
    Config config = robt_config();
    config.set_run(scratch.path());
    coordinator.emplace(config, toy_corpus());
    serving = std::jthread([this](const std::stop_token& stop) { coordinator->serve(stop); });
    endpoint = read_address(run)->endpoint();
    job_request.mutable_job()->set_corpus_fingerprint(toy_corpus().fingerprint());
  }

  Scratch scratch;
  RunFolder run{scratch.path()};
  std::optional<Coordinator> coordinator;
  std::jthread serving;
  std::string endpoint;
  Request job_request;
};

TEST_F(ServingCoordinator, ListensOnLoopbackWithAnOwnerOnlyKey) {
  EXPECT_THAT(endpoint, ::testing::StartsWith("tcp://127.0.0.1:"));
  EXPECT_EQ(fs::status(run.key()).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(ServingCoordinator, AnswersOnlyHoldersOfTheKey) {
  // This peer even knows the server's public key, which is all that CURVE itself asks for.
  std::array<char, 41> server_key{};
  zmq_curve_public(server_key.data(), read_file(run.key()).c_str());
  std::array<char, 41> own_public{};
  std::array<char, 41> own_secret{};
  zmq_curve_keypair(own_public.data(), own_secret.data());
  zmq::context_t context;
  for (const bool encrypts : {false, true}) {
    zmq::socket_t stranger(context, zmq::socket_type::dealer);
    stranger.set(zmq::sockopt::linger, 0);
    stranger.set(zmq::sockopt::rcvtimeo, 500);
    if (encrypts) {
      stranger.set(zmq::sockopt::curve_serverkey, server_key.data());
      stranger.set(zmq::sockopt::curve_publickey, own_public.data());
      stranger.set(zmq::sockopt::curve_secretkey, own_secret.data());
    }
    stranger.connect(endpoint);
    std::ignore = stranger.send(zmq::buffer(job_request.SerializeAsString()), zmq::send_flags::dontwait);
    zmq::message_t reply;
    EXPECT_FALSE(stranger.recv(reply));
  }
  ClientSocket holder(run, endpoint);
  holder.send(job_request);
  EXPECT_TRUE(holder.receive(20s));
}

TEST_F(ServingCoordinator, DropsAndCountsGarbledRequestsFromAHolderOfTheKey) {
  ClientSocket peer(run, endpoint);
  Request start;
  *start.mutable_start()->mutable_config() = robt_config();
  start.mutable_start()->set_corpus_fingerprint(toy_corpus().fingerprint());
  start.mutable_start()->set_ranks(1);
  const auto call = [&](const Request& request) {
    peer.send(request);
    return peer.receive(20s).value();
  };
  call(start);
  Request weights;
  weights.mutable_weights();
  peer.send(weights);

  // Valid requests with a few bytes changed reach deeper than noise does.
  ClientSocket garbler(run, endpoint);
  std::vector<Request> seeds(3, job_request);
  seeds[0].mutable_job()->set_job(1);
  append(Tokens{5, 6, 7}, toy_corpus().vocabulary(), *seeds[0].mutable_job()->mutable_answers());
  seeds[1].mutable_pulse()->set_rank(1);
  seeds[2].mutable_share()->set_step(1000);
  for (uint64_t round = 1; round <= 900; ++round) {
    std::string bytes = seeds[round % 3].SerializeAsString();
    // The first byte says which kind it is, and a holder of the key may well finish or restart the run.
    for (uint64_t i = 1; i <= 2; ++i) {
      const RandomKey key = RandomKey(round).with(i);
      bytes[1 + key.below(bytes.size() - 1)] = static_cast<char>(key.with("value").bits());
    }
    garbler.socket().send(zmq::buffer(bytes), zmq::send_flags::none);
  }
  for (const auto& spoil : std::vector<std::function<void(Start&)>>{
           [](Start& s) { s.set_ranks(INT32_MAX); }, [](Start& s) { s.mutable_plan()->set_stage(-3); },
           [](Start& s) { s.mutable_config()->mutable_train()->set_batch_tokens(INT32_MAX); },
           [](Start& s) { s.mutable_config()->mutable_stages(0)->mutable_tasks(0)->add_to("xx"); }}) {
    Request spoilt = start;
    spoil(*spoilt.mutable_start());
    EXPECT_THROW(call(spoilt), UserError);
  }
  peer.socket().send(zmq::message_t(kLargestRequest + 1), zmq::send_flags::none);

  Request share;
  share.mutable_share()->set_step(1);
  const Share first = call(share).share();
  EXPECT_GT(first.pool().dropped_messages(), 450);
  EXPECT_FALSE(unpack(first.examples(), toy_corpus()).empty());
}

TEST(RollCall, NamesTheRankThatIsFurthestBehindOnce) {
  RollCall roll_call(3, 100, 0.1);
  std::vector<std::string> faults;
  for (int round = 0; round < 8; ++round, std::this_thread::sleep_for(100ms)) {
    for (const int rank : {0, 1, 2}) {
      Pulse pulse;
      pulse.set_rank(rank);
      pulse.set_host("node");
      pulse.set_step(7);
      pulse.set_phase(rank == 1 ? "computing" : "waiting");
      pulse.set_phase_order(rank == 1 ? 3 : 4);
      if (const auto fault = roll_call.hear(pulse)) faults.push_back(*fault);
    }
  }
  EXPECT_THAT(faults, ::testing::ElementsAre(::testing::HasSubstr("rank 1 (node), computing at step 7")));
}

TEST_F(ServingCoordinator, RefusesAWorkerWithAnotherCorpus) {
  ClientSocket worker(run, endpoint);
  job_request.mutable_job()->set_corpus_fingerprint("other");
  worker.send(job_request);
  EXPECT_THAT([&] { worker.receive(20s); }, refuses("different corpora"));
}

}  // namespace
}  // namespace gourmet::testing
