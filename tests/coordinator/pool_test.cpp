#include <thread>

#include "coordinator/coordinator.h"
#include "coordinator/dealing.h"
#include "tests/support/toy_config.h"

namespace gourmet::testing {
namespace {

using namespace std::chrono_literals;

Config robt_config() { return toy_config({"stages.0={steps: 100, tasks: [{kind: robt}]}", "pool.max_staleness=8"}); }

Job answered(Job job, Token token = 300) {
  for (PlannedExample& example : *job.mutable_examples()) example.add_synthetic_source(token);
  return job;
}

TEST(Broker, AnswersReachTheirSteps) {
  Broker broker(robt_config(), toy_corpus(), {});
  Job job = *broker.lend(1000, 0);
  for (PlannedExample& example : *job.mutable_examples())
    example.add_synthetic_source(static_cast<Token>(example.sentence() % 200));
  EXPECT_EQ(broker.accept(job, 0), job.examples_size());
  for (int step = 1; step <= 4; ++step) {
    const PlannedStep planned = *broker.take_step();
    for (const PlannedExample& example : planned.examples) {
      EXPECT_THAT(example.synthetic_source(), ::testing::ElementsAre(example.sentence() % 200));
    }
  }
  EXPECT_TRUE(std::ranges::all_of(broker.take_step()->examples, awaits_synthesis));
}

TEST(Broker, DiscardsWhatIsStaleLateRepeatedOrMalformed) {
  Broker broker(robt_config(), toy_corpus(), {});
  for (int step = 0; step < 20; ++step) broker.take_step();
  EXPECT_FALSE(broker.lend(5, 11));
  EXPECT_EQ(broker.accept(answered(*broker.lend(5, 20)), 11), 0);
  EXPECT_EQ(broker.accept(answered(*broker.lend(5, 20), toy_corpus().vocabulary().pieces()), 20), 0);
  EXPECT_EQ(broker.accept(answered(*broker.lend(5, 20), -1), 20), 0);
  EXPECT_EQ(broker.accept(*broker.lend(5, 20), 20), 0);

  const Job good = answered(*broker.lend(5, 20));
  EXPECT_EQ(broker.accept(good, 20), 5);
  EXPECT_EQ(broker.accept(good, 20), 0);

  const Job late = answered(*broker.lend(5, 20));
  for (int step = 0; step < 4; ++step) broker.take_step();
  EXPECT_EQ(broker.accept(late, 20), 0);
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

TEST_F(ServingCoordinator, RefusesAWorkerWithAnotherCorpus) {
  ClientSocket worker(run, endpoint);
  job_request.mutable_job()->set_corpus_fingerprint("other");
  worker.send(job_request);
  EXPECT_THAT([&] { worker.receive(20s); }, refuses("different corpora"));
}

}  // namespace
}  // namespace gourmet::testing
