#include <absl/strings/str_split.h>

#include "data/cleaning.h"
#include "tests/launch/toy_run.h"
#include "worker/line_splitting.h"

namespace gourmet::testing {
namespace {

using ::testing::HasSubstr;

TEST(LineSplitting, LosesNothingAndCutsNoWordOrCharacter) {
  const Vocabulary& vocabulary = toy_corpus().vocabulary();
  const auto repeated = [](const std::string& text, int count) {
    std::string all;
    while (count-- > 0) all += text;
    return all;
  };
  for (const std::string& line : {repeated("Mr. Aab came. ", 30), repeated("aabx ", 400), repeated("中文。", 90)}) {
    std::string joined;
    for (const Tokens& part : split_line(line, vocabulary, 64)) {
      EXPECT_LE(part.size(), kLongestPart);
      EXPECT_FALSE(vocabulary.decode(part).ends_with("Mr."));
      append_part(joined, vocabulary.decode(part));
    }
    EXPECT_EQ(joined, clean_text(line));
  }
  EXPECT_EQ(split_line(repeated("Mr. Aab came. ", 30), vocabulary, 64).size(), 30);
  EXPECT_EQ(split_line("Aab. Aab.", vocabulary, 64).size(), 1);
  for (const Tokens& part : split_line(repeated("中", 400), vocabulary, 64))
    EXPECT_THAT(vocabulary.decode(part), ::testing::Not(HasSubstr("\uFFFD")));
}

TEST(Translate, ListsTheNBestWithScoresThatRescoreConfirms) {
  const ToyRun toy({"stages.0.steps=200", "train.subword_dropout=0.01"});
  toy.train(1);
  const std::string source = lines_of(read_file(toy_corpus_folder().parent_path() / "text/opus.de-en-test.en")).at(0);
  const Arguments translate{"translate", toy.folder(), "--to", "de", "--device", "cpu"};
  const auto with = [&](const Arguments& more) {
    Arguments all = translate;
    all.insert(all.end(), more.begin(), more.end());
    return all;
  };
  std::map<int, std::vector<std::vector<std::string>>> lists;
  for (const std::string& line : lines_of(
           gourmet(with({"--n-best", "4", "--split-above", "9"}), fmt::format("{0}\n\n{0}! {0}! {0}\n", source)).out)) {
    lists[std::stoi(line)].push_back(absl::StrSplit(line, '\t'));
  }
  ASSERT_EQ(lists.size(), 3);
  EXPECT_EQ(lists[2].size(), 1);
  EXPECT_EQ(lists[1][0][3] + '\n', gourmet(translate, source).out);
  for (const int line : {1, 3}) {
    EXPECT_EQ(lists[line].size(), 4);
    EXPECT_TRUE(std::ranges::is_sorted(lists[line], std::greater(), [](const auto& row) { return std::stod(row[1]); }));
  }
  const fs::path sources = toy.scratch.write("in", source);
  const auto rescore = [&](const std::string& targets) {
    return gourmet(
        {"rescore", toy.folder(), "--to", "de", "--device", "cpu", sources, toy.scratch.write("out", targets)});
  };
  for (const auto& row : lists[1]) EXPECT_NEAR(std::stod(rescore(row[3]).out), std::stod(row[2]), 1e-3);
  EXPECT_THAT(rescore("a\nb\n").err, HasSubstr("must match"));

  std::string utf16 = "\xFF\xFE";
  for (const char c : source + "\r\n") utf16 += {c, '\0'};
  EXPECT_EQ(gourmet(translate, utf16).out, lists[1][0][3] + '\n');
  // The second line is written only once the first has been answered.
  const std::string dialogue =
      R"(coproc "$@"; for i in 1 2; do echo "$0" >&"${COPROC[1]}"; read -rt 60 <&"${COPROC[0]}"; echo "$REPLY"; done)";
  Arguments piped{"bash", "-c", dialogue, source, program("gourmet")};
  piped.insert(piped.end(), translate.begin(), translate.end());
  EXPECT_THAT(lines_of(run(piped).out), ::testing::ElementsAre(lists[1][0][3], lists[1][0][3]));
}

TEST(Training, SubwordSamplingIsTheSameOnAnyRanks) {
  const ToyRun plain;
  const ToyRun one({"train.subword_dropout=0.2"});
  const ToyRun two({"train.subword_dropout=0.2"});
  plain.train(1);
  one.train(1);
  two.train(2);
  EXPECT_THAT(two.column("loss"), ::testing::Pointwise(::testing::DoubleNear(2e-4), one.column("loss")));
  EXPECT_GT(one.column("source_tokens").back(), 1.1 * plain.column("source_tokens").back());
}

}  // namespace
}  // namespace gourmet::testing
