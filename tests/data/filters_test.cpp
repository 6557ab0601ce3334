#include <set>

#include "tests/data/samples.h"

namespace gourmet::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Filters : public ::testing::Test {
 protected:
  Filters() { write_pair(scratch, "text/train", "en", "ru", 2000); }

  std::string long_sentence(const std::string& language, unsigned seed) {
    return joined(made_up_sentences(language, 3, seed), " ");
  }

  Scratch scratch;
  PrepareOptions options = small_options(scratch);
};

TEST_F(Filters, CountEachCauseShowExamplesAndCanBeTurnedOff) {
  write_pair(scratch, "text/greek", "el", "en", 500, 9);
  const std::string held_out = long_sentence("en", 1);
  scratch.write("text/dev.en", held_out);
  scratch.write("text/dev.el", long_sentence("el", 1));
  const std::vector<std::array<std::string, 2>> noise{
      {made_up_sentences("en", 1)[0], made_up_sentences("ru", 1)[0]},
      {held_out, long_sentence("ru", 2)},
      {long_sentence("en", 3), long_sentence("en", 3)},
      {joined(made_up_sentences("en", 9, 4), " "), "да"},
      {long_sentence("en", 5), long_sentence("el", 5)},
      {long_sentence("en", 6), "これは どこにも ない ことばの とても ながい ぶんしょうです"}};
  std::array<std::string, 2> texts;
  for (const auto& pair : noise) {
    for (const int side : {0, 1}) texts[side] += pair[side] + '\n';
  }
  scratch.write("text/with-noise.en", texts[0]);
  scratch.write("text/with-noise.ru", texts[1]);

  const PrepareReport report = prepare(options);
  const SplitReport& train = report.pairs.at(1).splits[Split::train];
  EXPECT_EQ(train.kept, 2000);
  EXPECT_THAT(train.dropped.counts, ElementsAre(0, 0, 0, 1, 1, 1, 2, 1, 0));
  EXPECT_THAT(format_report(report), HasSubstr("dropped, duplicate, en-ru: " + noise[0][0] + " | " + noise[0][1]));

  options.overwrite = true;
  options.keep = {Cause::overlap, Cause::copy, Cause::ratio, Cause::language, Cause::duplicate};
  EXPECT_EQ(prepare(options).pairs.at(1).splits[Split::train].kept, 2006);
}

TEST_F(Filters, SplitOffSetsThatShareNoSentenceWithAnyTraining) {
  // The same English once more, in another order; and as monolingual text.
  Lines english = made_up_sentences("en", 2000);
  std::ranges::reverse(english);
  scratch.write("text/greek.en", joined(english));
  scratch.write("text/greek.el", joined(made_up_sentences("el", 2000)));
  options.inputs.monolingual = {scratch.write("text/news.en", joined(english))};
  options.hold_out = 50;
  prepare(options);
  const Corpus corpus(options.out);
  std::set<Tokens> trained;
  for (const auto* directions : {&corpus.directions(Split::train), &corpus.monolingual(Split::train)}) {
    for (const Direction& direction : *directions) {
      EXPECT_GT(direction.size(), 1700);
      for (int64_t i = 0; i < direction.size(); ++i) trained.insert(direction.source_tokens(i));
    }
  }
  for (const Split split : {Split::dev, Split::test}) {
    ASSERT_EQ(corpus.directions(split).size(), 4);
    for (const Direction& direction : corpus.directions(split)) {
      ASSERT_EQ(direction.size(), 50);
      for (int64_t i = 0; i < 50; ++i) EXPECT_FALSE(trained.contains(direction.source_tokens(i)));
    }
  }
}

TEST_F(Filters, SpareThePairsOfACorpusThatIsAddedTo) {
  write_pair(scratch, "text/test", "en", "ru", 5, 1);
  prepare(options);
  write_pair(scratch, "more/train", "el", "en", 20, 1);
  const PrepareReport report = prepare({.inputs = {{scratch / "more"}}, .out = options.out, .add = true});
  EXPECT_EQ(report.pairs.at(0).splits[Split::train].dropped[Cause::overlap], 5);
}

TEST_F(Filters, MonolingualTextIsStoredAndBringsItsLanguage) {
  const Lines greek = made_up_sentences("el", 300);
  options.inputs.monolingual = {
      scratch.write("mono/news.el.gz", gzipped(joined(greek) + "\n" + greek[0])).parent_path()};
  EXPECT_EQ(prepare(options).languages, 3);
  const Corpus corpus(options.out);
  EXPECT_EQ(corpus.directions(Split::train).size(), 2);
  const Direction& text = corpus.monolingual(Split::train).at(0);
  ASSERT_EQ(text.size(), 300);
  EXPECT_EQ(corpus.vocabulary().decode(text.source_tokens(299)), greek[299]);
  EXPECT_EQ(text.target_tokens(299), text.source_tokens(299));
}

double share_judged_bad(const PairReport& pair) {
  const SplitReport& train = pair.splits[Split::train];
  return static_cast<double>(train.dropped[Cause::ratio] + train.dropped[Cause::language]) /
         static_cast<double>(train.kept);
}

TEST(RealText, ChineseThaiAndYupikLoseNextToNothing) {
  if (!fs::exists(shared_data("bible"))) GTEST_SKIP() << "needs ../shared/data";
  const Scratch scratch;
  const std::vector<InputOptions> inputs{
      {.paths = {shared_data("mini100")}, .pairs = {"en:zh", "en:th", "en:ja", "en:my"}},
      {.paths = {shared_data("bible")}, .pairs = {"eng:ess", "eng:jiv"}}};
  for (const InputOptions& input : inputs) {
    const PrepareReport report = prepare({.inputs = input, .out = scratch / "corpus", .overwrite = true});
    EXPECT_EQ(report.pairs.size(), input.pairs.size());
    for (const PairReport& pair : report.pairs) EXPECT_LT(share_judged_bad(pair), 0.005) << pair.languages[1];
  }
}

}  // namespace
}  // namespace gourmet::testing
