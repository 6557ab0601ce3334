#include <csignal>
#include <thread>

#include "common/stopwatch.h"
#include "tests/launch/toy_run.h"

namespace gourmet::testing {
namespace {

using ::testing::HasSubstr;

/// The toy corpus, with more English text that has no translation.
class Monolingual : public ::testing::Test {
 protected:
  void prepare_with(int lines) {
    write_toy_text(scratch / "text");
    write_toy_pair(scratch / "alone", "de", "en", "train", lines, 2);
    ASSERT_EQ(gourmet({"prepare", scratch / "text", "--mono", scratch / "alone/opus.de-en-train.en", "--out", corpus,
                       "--vocab", toy_corpus_folder(), "--keep", "all"})
                  .status,
              0);
  }

  Scratch scratch;
  std::string corpus = scratch / "corpus";
};

TEST_F(Monolingual, EachSearchTeachesADirectionThatGetsNoRealPairs) {
  prepare_with(600);
  const ToyRun backward(learning("{from: en, to: de}"));
  backward.train(1);
  std::set<double> losses;
  for (const std::string search : {"beam", "n_best, beam: 2", "sample", "restricted"}) {
    const ToyRun forward(learning(
        fmt::format("{{kind: backtranslate, from: de, model: {}, search: {}}}", backward.folder(), search), 300));
    forward.train(1, {"corpus=" + corpus});
    EXPECT_GT(bleu_of(forward.folder(), corpus, "de", "en"), 60) << search;
    losses.insert(forward.column("loss").back());
  }
  // So sure a model leaves restricted sampling no choice.
  EXPECT_GE(losses.size(), 3);
}

TEST_F(Monolingual, RanksAgreeOnSamplesAndNoiseAndKeepTheRatio) {
  prepare_with(100);
  const Arguments options{"corpus=" + corpus, "stages.0.tasks={kind: autoencode, spans: 0.35}",
                          "stages.1={steps: 10, batch_tokens: 600, tasks: [{}, {kind: backtranslate, search: sample, "
                          "tag: true}, {kind: backtranslate, search: n_best}]}"};
  const ToyRun one(options);
  const ToyRun three(options);
  one.train(1);
  three.train(3);
  // Rounding can tip one sampled piece.
  EXPECT_THAT(three.column("loss"), ::testing::Pointwise(::testing::DoubleNear(5e-3), one.column("loss")));
  EXPECT_NEAR(one.column("synthetic_tokens").back(), 4000, 200);
  EXPECT_EQ(three.column("source_tokens").at(19), one.column("source_tokens").at(19));
}

TEST_F(Monolingual, StoredPairsAreTheSameOnAnyRanksAndAfterAKillAndAreTrainedOnByDefault) {
  prepare_with(20000);
  const ToyRun backward(learning("{from: en, to: de}"));
  backward.train(1);
  const auto command = [&](Arguments start, const std::string& from, const std::string& out) {
    start.insert(start.end(),
                 {"backtranslate", backward.folder(), from, "--out", scratch / out, "--from", "de", "--threads", "1"});
    return start;
  };
  EXPECT_EQ(run(command({program("gourmet")}, corpus, "one")).out, "de to en: 20000 synthetic pairs\n");
  {
    const auto killed = backward.start(command({program("gourmet")}, corpus, "two"));
    const fs::path done = scratch / ".two.partial/done";
    const auto has_record = [&] {
      return fs::exists(done) && std::ranges::any_of(fs::directory_iterator(done), [](const fs::path& path) {
               return path.string().ends_with("-0");
             });
    };
    for (const Stopwatch waiting; !has_record() && waiting.seconds() < 100;)
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    kill(killed->id(), SIGKILL);
    killed->wait();
  }
  EXPECT_THAT(run(command(mpirun_command(2, "gourmet"), corpus, "two")).err, HasSubstr("an earlier attempt has made"));
  EXPECT_EQ(checksums_in(scratch / "two"), checksums_in(scratch / "one"));

  const Corpus stored(scratch / "one");
  const Direction& pairs = stored.training_texts().back();
  const std::vector<std::string> german = lines_of(read_file(scratch / "alone/opus.de-en-train.de"));
  int right = 0;
  for (int i = 0; i < pairs.size(); ++i) right += stored.vocabulary().decode(pairs.source_tokens(i)) == german[i];
  EXPECT_GT(right, 12000);
  EXPECT_EQ(stored.directions(Split::train).size(), toy_corpus().directions(Split::train).size());

  // A second set goes beside the first, and both outlast `prepare --add`.
  Arguments again = command({program("gourmet")}, scratch / "one", "both");
  again.insert(again.end(), {"--search", "greedy"});
  ASSERT_EQ(run(again).status, 0);
  write_toy_pair(scratch / "more", "da", "en", "train", 20);
  ASSERT_EQ(gourmet({"prepare", scratch / "more", "--out", scratch / "both", "--add"}).status, 0);
  const Corpus both(scratch / "both");
  EXPECT_EQ(std::ranges::count_if(both.training_texts(), &Direction::is_synthetic), 2);
  const ToyRun student({"corpus=" + (scratch / "both").string(), "train.batch_tokens=600"});
  student.train(2);
  EXPECT_NEAR(student.column("synthetic_tokens").back() / student.column("target_tokens").back(), 2.0 / 3, 0.02);
}

TEST_F(Monolingual, MistakesGetOneMessageAndLeaveNothing) {
  prepare_with(10);
  const ToyRun toy({"stages.0.steps=1"});
  toy.train(1);
  for (const auto& [arguments, message] : std::vector<std::pair<Arguments, std::string>>{
           {{toy_corpus_folder(), "--out", scratch / "out"}, "no monolingual text"},
           {{corpus, "--out", corpus}, "already holds a corpus"},
           {{corpus, "--out", scratch / "out", "--beam", "4"}, "'beam' needs search: beam"},
           {{corpus, "--out", scratch / "out", "--threshold", "2"}, "threshold must be at most 1"}}) {
    Arguments command{"backtranslate", toy.folder()};
    command.insert(command.end(), arguments.begin(), arguments.end());
    const Outcome outcome = gourmet(command);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(occurrences(outcome.err, message), 1) << outcome.err;
    EXPECT_FALSE(fs::exists(scratch / "out"));
  }
}

}  // namespace
}  // namespace gourmet::testing
