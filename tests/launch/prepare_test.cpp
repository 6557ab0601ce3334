#include "tests/launch/toy_run.h"

namespace gourmet::testing {
namespace {

using ::testing::HasSubstr;

class PrepareCommand : public ::testing::Test {
 protected:
  PrepareCommand() { write_toy_text(scratch / "text"); }

  Outcome prepare(int ranks, const std::string& out) const {
    Arguments command = mpirun_command(ranks, "gourmet");
    command.insert(command.end(), {"prepare", scratch / "text", "--out", scratch / out, "--vocab-size", "520"});
    return run(command);
  }

  Scratch scratch;
};

TEST_F(PrepareCommand, AnyNumberOfRanksWritesTheSameBytes) {
  const Outcome alone = prepare(1, "1");
  ASSERT_EQ(alone.status, 0) << alone.err;
  // Five are more than there are pairs.
  for (const int ranks : {2, 5}) {
    const Outcome several = prepare(ranks, std::to_string(ranks));
    ASSERT_EQ(several.status, 0) << several.err;
    EXPECT_EQ(several.out, alone.out);
    EXPECT_EQ(checksums_in(scratch / std::to_string(ranks)), checksums_in(scratch / "1"));
  }
}

TEST_F(PrepareCommand, AFaultOnOneRankEndsAllWithOneMessage) {
  scratch.write("text/opus.en-no-train.no", "one line\n");
  const Outcome outcome = prepare(3, "corpus");
  EXPECT_NE(outcome.status, 0);
  EXPECT_EQ(occurrences(outcome.err, "must match"), 1) << outcome.err;
  EXPECT_FALSE(fs::exists(scratch / "corpus"));
}

TEST_F(PrepareCommand, PicksUpAVocabularyThatWasLearnt) {
  const Arguments start{"prepare", scratch / "text", "--vocab-size", "520", "--out", scratch / "corpus"};
  Arguments too_short = start;
  too_short.insert(too_short.end(), {"--max-length", "1"});
  EXPECT_THAT(gourmet(too_short).err, HasSubstr("for the next attempt"));
  EXPECT_THAT(gourmet(start).err, HasSubstr("an earlier attempt has learnt the vocabulary"));
  EXPECT_EQ(checksums_in(scratch / "corpus"), checksums_in(toy_corpus_folder()));
}

}  // namespace
}  // namespace gourmet::testing
