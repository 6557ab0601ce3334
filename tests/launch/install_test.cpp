#include "tests/launch/toy_run.h"

namespace gourmet::testing {
namespace {

using ::testing::ElementsAre;

TEST(Install, TheInstalledProgramsDoTheMainJob) {
  const ToyRun toy;
  const fs::path prefix = toy.scratch / "prefix";
  const Outcome installing = run({"cmake", "--install", program_folder().parent_path(), "--prefix", prefix});
  ASSERT_EQ(installing.status, 0) << installing.err;
  const std::string installed = prefix / "bin/gourmet";
  const fs::path table = toy.scratch.write("a.csv", "de,en\nghg,aba\n");
  EXPECT_EQ(run({installed, "prepare", table, "--out", toy.scratch / "corpus"}).status, 0);
  const Outcome training = run(toy.command({installed, "train", "--ranks", "2"}));
  ASSERT_EQ(training.status, 0) << training.err;
  EXPECT_EQ(lines_of(run({installed, "translate", toy.folder(), "--to", "de"}, "aba\n").out).size(), 1);
  EXPECT_TRUE(fs::exists(prefix / "share/gourmet/recipes/opus100.yaml"));
}

TEST(Completion, OffersCommandsOptionsChoicesAndKeys) {
  const auto offers = [](const Arguments& words) {
    const std::string script =
        R"(source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _gourmet; printf '%s\n' "${COMPREPLY[@]}")";
    Arguments command{"bash", "-c", script, source_folder() / "launch/completion.bash", program("gourmet")};
    command.insert(command.end(), words.begin(), words.end());
    return lines_of(run(command).out);
  };
  EXPECT_THAT(offers({"tra"}), ElementsAre("train", "translate"));
  EXPECT_THAT(offers({"checkpoint", "v"}), ElementsAre("verify"));
  EXPECT_THAT(offers({"translate", "model", "--n"}), ElementsAre("--n-best"));
  EXPECT_THAT(offers({"export", "model", "--format", "c"}), ElementsAre("ctranslate2"));
  EXPECT_THAT(offers({"train", "run.yaml", "model.wi"}), ElementsAre("model.width"));
}

}  // namespace
}  // namespace gourmet::testing
