#include <unicode/normalizer2.h>
#include <unicode/uniset.h>

#include "data/cleaning.h"
#include "data/inputs.h"
#include "data/language_codes.h"
#include "data/pair_reader.h"
#include "tests/data/samples.h"

namespace gourmet::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string plainly_cleaned(const std::string& text) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::UnicodeSet white_space(u"[[:Cc:][:Z:]]", status);
  icu::UnicodeString units = icu::UnicodeString::fromUTF8(text).findAndReplace(u"\uFEFF", u"");
  for (int i = 0; i < units.length(); ++i) {
    if (white_space.contains(units[i])) units.setCharAt(i, u' ');
  }
  while (units.indexOf(u"  ") >= 0) units.findAndReplace(u"  ", u" ");
  std::string clean;
  return icu::Normalizer2::getNFCInstance(status)->normalize(units.trim(), status).toUTF8String(clean);
}

TEST(Cleaning, MatchesPlainIcuAndIsIdempotent) {
  for (unsigned seed = 0; seed < 3000; ++seed) {
    std::mt19937 random(seed);
    const std::string text = awkward_text(random);
    const std::string clean = clean_text(text);
    ASSERT_EQ(clean, plainly_cleaned(text)) << seed;
    ASSERT_EQ(clean_text(clean), clean);
    ASSERT_EQ(is_blank_text(text), clean.empty());
    ASSERT_TRUE(is_utf8(text));
  }
}

TEST(Cleaning, KeepsCompatibilityCharacters) { EXPECT_EQ(clean_text("你好，世界！ﬁ ²"), "你好，世界！ﬁ ²"); }

TEST(Cleaning, RecognisesWhatIsNotUtf8) {
  for (const char* text : {"caf\xE9", "\xC0\x80", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xE4\xB8", "\x80 a"}) {
    EXPECT_FALSE(is_utf8(text));
    EXPECT_TRUE(is_utf8(clean_text(text)));
  }
}

/// "de-en train: a.de a.en" for each file pair.
Lines found(const std::vector<fs::path>& inputs) {
  const Scratch copies;
  Lines lines;
  for (const PairInput& pair : find_inputs({inputs}, copies.path()).pairs) {
    for (const Split split : kSplits) {
      for (const auto& [first, second] : pair.files[split]) {
        lines.push_back(fmt::format("{}+{} {}: {} {}", pair.languages[0], pair.languages[1], split_name(split),
                                    first.path.filename(), second.path.filename()));
      }
    }
  }
  return lines;
}

Lines found_among(const Lines& names) {
  const Scratch scratch;
  for (const std::string& name : names) scratch.write(name, "text\n");
  return found({scratch.path()});
}

TEST(Inputs, ReadsTheOpusLayoutAndIgnoresTheRest) {
  EXPECT_THAT(found_among({"v1/supervised/en-sh/opus.en-sh-dev.en", "v1/supervised/en-sh/opus.en-sh-dev.sh",
                           "v1/zero-shot/de-fr/opus.de-fr-test.de.gz", "v1/zero-shot/de-fr/opus.de-fr-test.fr.gz",
                           "README.md", "README.de", "sizes.tsv", "download.sh", "._train.de", ".git/train.de"}),
              ElementsAre("de+fr test: opus.de-fr-test.de.gz opus.de-fr-test.fr.gz",
                          "en+sh dev: opus.en-sh-dev.en opus.en-sh-dev.sh"));
}

TEST(Inputs, ReadsPlainNames) {
  EXPECT_THAT(found_among({"corpus.de-en.de", "corpus.de-en.en", "corpus.de-en.ids", "latest.de.txt",
                           "latest.en.txt.gz", "valid.pt_BR", "valid.zh-Hans", "test/news.no", "test/news.en"}),
              ElementsAre("de+en train: corpus.de-en.de corpus.de-en.en", "de+en train: latest.de.txt latest.en.txt.gz",
                          "en+no test: news.en news.no", "pt_BR+zh-Hans dev: valid.pt_BR valid.zh-Hans"));
}

TEST(Inputs, ReadsNamesThatAreOnlyALanguage) {
  EXPECT_THAT(found_among({"acu.txt.gz", "eng.txt", "verses.txt", "languages.tsv"}),
              ElementsAre("acu+eng train: acu.txt.gz eng.txt"));
  EXPECT_THAT(found_among({"eng_Latn.devtest", "zho_Hans.devtest"}),
              ElementsAre("eng_Latn+zho_Hans test: eng_Latn.devtest zho_Hans.devtest"));
  EXPECT_THAT([] { found_among({"xyz.txt", "zzz.txt"}); }, refuses("found no parallel text"));
}

TEST(Inputs, LeavesOutWhatMayBeTheSameTextAgain) {
  EXPECT_THAT(found_among({"a.de", "a.en", "a.de-en.tsv", "a.zip", "de.txt", "en.txt"}),
              ElementsAre("de+en train: a.de a.en"));
}

TEST(Inputs, RefusesTooManyPairsUnlessSomeAreChosen) {
  const Scratch scratch;
  for (int i = 0; i < 150; ++i) scratch.write(fmt::format("a.x{:c}{:c}", 'a' + i / 12, 'a' + i % 12), "");
  EXPECT_THAT([&] { found({scratch.path()}); }, refuses("--pairs"));
  EXPECT_EQ(find_inputs({.paths = {scratch.path()}, .pairs = {"xaa", "xac:xab"}}, {}).pairs.size(), 150);
}

TEST(LanguageCodes, ComeFromLabelsAndFileNames) {
  for (const auto& [label, code] : std::map<std::string, std::string>{{"DE", "de"},
                                                                      {"EN-us", "en-US"},
                                                                      {" German", "de"},
                                                                      {"no", "no"},
                                                                      {"zh-hans", "zh-Hans"},
                                                                      {"eng_Latn", "eng_Latn"},
                                                                      {"url", ""},
                                                                      {"Yes", ""}}) {
    EXPECT_EQ(language_labelled(label).value_or(""), code);
  }
  EXPECT_THAT(*pair_named_in("en-fr/news.zh-Hans-pt_BR.tsv"), ElementsAre("zh-Hans", "pt_BR"));
  EXPECT_THAT(*pair_named_in("data/de_en/train.csv"), ElementsAre("de", "en"));
  EXPECT_FALSE(pair_named_in("train-set.pt_BR.csv"));
}

TEST(Inputs, GivesEveryPairOfAMultiwayStem) {
  EXPECT_THAT(found_among({"a.cs", "a.de", "a.en"}),
              ElementsAre("cs+de train: a.cs a.de", "cs+en train: a.cs a.en", "de+en train: a.de a.en"));
}

TEST(Inputs, TakesAFileOnceHoweverOftenItIsNamed) {
  const Scratch scratch;
  write_pair(scratch, "a", "de", "en", 1);
  EXPECT_THAT(found({scratch / "a.en", scratch / ".", scratch / "a.de"}), ElementsAre("de+en train: a.de a.en"));
}

TEST(Inputs, RefusesWhatItCannotPlace) {
  EXPECT_THAT([] { found_among({"train.de", "train.en", "dev.de"}); }, refuses("dev.de has no partner"));
  EXPECT_THAT([] { found_among({"a.de", "a.en", "opus.en-pl-dev.pl"}); }, refuses("dev.pl has no partner"));
  EXPECT_THAT([] { found_among({"a.de", "a.de.gz", "a.en"}); }, refuses("remove one of them"));
  EXPECT_THAT([] { found_among({"README.md"}); }, refuses("found no parallel text"));
  const Scratch scratch;
  EXPECT_THAT([&] { found({scratch.write("german.txt", "")}); }, refuses("cannot tell the language"));
  EXPECT_THAT([&] { found({scratch / "absent.de"}); }, refuses("absent.de does not exist"));
}

struct Read {
  Lines pairs;
  Dropped dropped;
  Lines warnings;
};

Read read_pair(std::string_view first, std::string_view second, const std::string& encoding = "") {
  const Scratch scratch;
  PairInput input{{"de", "en"}};
  input.files[Split::train] = {{TextFile{.path = scratch.write("a.de", first), .encoding = encoding},
                                TextFile{.path = scratch.write("a.en", second), .encoding = encoding}}};
  PairReader reader(input, Split::train);
  Lines pairs;
  while (const auto lines = reader.next()) pairs.push_back(clean_text((*lines)[0]) + '|' + clean_text((*lines)[1]));
  return {pairs, reader.dropped(), reader.warnings()};
}

TEST(PairReader, SavedFormsReadTheSame) {
  using namespace std::string_literals;
  for (const std::string& form :
       {"é a\nb\n"s, "é a\r\nb\r\n"s, "é a\nb"s, "\uFEFFé a\nb\n"s, "e\u0301 a\nb\n"s, "é a\nb\n\n \r\n\n"s,
        "é\ra\nb\0\n"s, "é\u2028a\u0085\n\u00A0b\n"s, gzipped("é a\nb\n"), gzipped("é a\n") + gzipped("b\n")}) {
    for (const char* other : {"x\ny\n", "x\ny\n\n"}) {
      const Read read = read_pair(form, other);
      EXPECT_THAT(read.pairs, ElementsAre("é a|x", "b|y")) << form;
      EXPECT_EQ(read.dropped[Cause::empty], 0);
    }
  }
}

TEST(PairReader, DropsPairsWholeAndCountsThem) {
  const Read read = read_pair("a\n\n\nd\ncaf\xE9\n" + std::string(1'000'000, 'x') + "\ng\n", "1\n2\n\n \n5\n6\n7\n");
  EXPECT_THAT(read.pairs, ElementsAre("a|1", "g|7"));
  EXPECT_EQ(read.dropped[Cause::empty], 3);
  EXPECT_EQ(read.dropped[Cause::invalid], 1);
  EXPECT_EQ(read.dropped[Cause::too_long], 1);
  EXPECT_THAT(read.warnings, ElementsAre(AllOf(HasSubstr("a.de"), HasSubstr("line 5"))));
}

TEST(PairReader, KeepsLinesWholeAcrossBuffers) {
  Lines lines;
  Lines expected;
  for (size_t i = 0; i < 40; ++i) {
    lines.emplace_back(i == 20 ? kMaxLineBytes : 1 + i * 7919 % kMaxLineBytes, static_cast<char>('A' + i));
    expected.push_back(lines.back() + "|x");
  }
  EXPECT_TRUE(read_pair(joined(lines), joined(Lines(40, "x"))).pairs == expected);
}

TEST(PairReader, RefusesUnequalLineCounts) {
  const auto read = [] { read_pair("a\nb\n", "1\n2\n\n4\n"); };
  EXPECT_THAT(read, refuses("a.de has 2 lines but"));
  EXPECT_THAT(read, refuses("a.en has 4"));
}

TEST(PairReader, RefusesOtherEncodingsAndLineEnds) {
  using namespace std::string_view_literals;
  EXPECT_THAT([] { read_pair("x\0y\0z\0\n\0"sv, "1\n"); }, refuses("is UTF-16"));
  EXPECT_THAT([] { read_pair(joined(Lines(10, "Gr\xFCn\nrot")), joined(Lines(20, "x"))); }, refuses("--encoding"));
  EXPECT_THAT([] { read_pair("a\rb\rc\r", "1\r2\r3\r"); }, refuses("CR alone"));
}

TEST(PairReader, AnEncodingSparesFilesThatAreUtf8) {
  EXPECT_THAT(read_pair("Gr\xFCn \x80\n", "café\n", "windows-1252").pairs, ElementsAre("Grün €|café"));
  EXPECT_THAT(read_pair("\x93\xFA\n\x93\n\x96\x7B\n", "1\n2\n3\n", "Shift_JIS").pairs, ElementsAre("日|1", "本|3"));
  EXPECT_THAT([] { read_pair("a\n", "b\n", "klingon"); }, refuses("no known encoding"));
}

TEST(PairReader, RefusesDamagedGzip) {
  const std::string text = joined(made_up_sentences("de", 200));
  std::string packed = gzipped(text);
  for (const size_t size : {packed.size() / 2, packed.size() - 1}) {
    EXPECT_THAT([&] { read_pair(packed.substr(0, size), text); }, refuses("truncated or damaged"));
  }
  packed[packed.size() / 2] ^= 1;
  EXPECT_THAT([&] { read_pair(packed, text); }, refuses("truncated or damaged"));
}

}  // namespace
}  // namespace gourmet::testing
