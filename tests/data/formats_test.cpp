#include <absl/strings/str_replace.h>
#include <unicode/unistr.h>

#include "data/cleaning.h"
#include "data/pair_reader.h"
#include "tests/data/samples.h"

namespace gourmet::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string as_utf16(const std::string& text, const char* order) {
  const icu::UnicodeString units = icu::UnicodeString::fromUTF8("\uFEFF" + text);
  std::string bytes(2 * units.length() + 2, '\0');
  bytes.resize(units.extract(0, units.length(), bytes.data(), bytes.size(), order));
  return bytes;
}

/// Python saves the same text in every format.
class EveryFormat : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!fs::exists(oracle_python())) GTEST_SKIP() << "needs PyArrow: make oracles";
    const Lines odd{"\"Ja\", sagte er; <b> & 'co'", "\"é\"", "\\n, \\t;", "=1+1", "NA", "007", "中文。😀"};
    for (const auto& [split, seed] : {std::pair{"train", 0}, {"dev", 1}, {"test", 2}}) {
      for (const std::string language : {"de", "en"}) {
        const Lines lines = made_up_sentences(language, seed == 0 ? 3000 : 10, seed);
        scratch.write(fmt::format("text/{}.{}", split, language),
                      joined(lines) + (seed == 0 ? joined(odd, language + "\n") + joined(odd) : ""));
      }
    }
    const Outcome saving = run(
        {oracle_python(), source_folder() / "benchmarks/drivers/text_formats.py", scratch / "text", scratch / "forms"});
    ASSERT_EQ(saving.status, 0) << saving.err;
    prepare(small_options(scratch));
  }

  void expect_the_plain_corpus(const fs::path& input) const {
    const Scratch out;
    prepare({.inputs = {{input}}, .out = out / "corpus", .vocab = scratch / "corpus"});
    EXPECT_EQ(checksums_in(out / "corpus"), checksums_in(scratch / "corpus")) << input;
  }

  Scratch scratch;
};

TEST_F(EveryFormat, GivesThePlainCopysCorpusHoweverItIsSaved) {
  int forms = 0;
  for (const fs::path& form : fs::directory_iterator(scratch / "forms")) {
    expect_the_plain_corpus(form);
    ++forms;
  }
  EXPECT_EQ(forms, 19);
  expect_the_plain_corpus(scratch / "forms/tar/opus-100-corpus-v1.0.tar.gz");

  const std::map<std::string, std::function<std::string(const std::string&)>> savings{
      {"CRLF", [](const std::string& text) { return absl::StrReplaceAll(text, {{"\r\n", "\r\n"}, {"\n", "\r\n"}}); }},
      {"mark", [](const std::string& text) { return "\uFEFF" + text; }},
      {"UTF-16LE", [](const std::string& text) { return as_utf16(text, "UTF-16LE"); }},
      {"UTF-16BE", [](const std::string& text) { return gzipped(as_utf16(text, "UTF-16BE")); }},
      {"decomposed", [](const std::string& text) { return absl::StrReplaceAll(text, {{"é", "e\u0301"}}); }},
      {"no last newline", [](const std::string& text) { return text.substr(0, text.find_last_not_of("\r\n") + 1); }},
      {"blank lines", [](const std::string& text) { return text + "\n \r\n\n"; }},
      {"separators", [](const std::string& text) { return absl::StrReplaceAll(text, {{"a n", "a\u2028\u0085n"}}); }},
  };
  for (const char* form : {"plain", "tsv", "tsv-quoted", "csv", "csv-semicolons", "jsonl-flat", "tmx"}) {
    for (const auto& [name, save] : savings) {
      const fs::path folder = fmt::format("{} with {}", form, name);
      for (const fs::path& file : fs::directory_iterator(scratch / "forms" / form))
        scratch.write(folder / file.filename(), save(read_file(file)));
      expect_the_plain_corpus(scratch / folder);
    }
  }
}

TEST_F(EveryFormat, IsRefusedWhenCutShort) {
  for (const char* form : {"gz", "xz", "bz2", "zstd", "zip", "tar", "parquet", "tmx"}) {
    const fs::path file = *fs::directory_iterator(scratch / "forms" / form);
    fs::resize_file(file, fs::file_size(file) * 9 / 10 - 12);
    EXPECT_THAT([&] { expect_the_plain_corpus(file.parent_path()); }, refuses(file.filename())) << form;
  }
}

struct TableRead {
  Lines pairs;
  Lines warnings;
};

/// "de+en: a|b" for each sentence pair.
TableRead read_table(const std::string& name, std::string_view content, InputOptions options = {}) {
  const Scratch scratch;
  options.paths = {scratch.write(name, content)};
  const Inputs inputs = find_inputs(options, scratch / "copies");
  TableRead read{.warnings = inputs.warnings};
  for (const PairInput& pair : inputs.pairs) {
    for (PairReader reader(pair, Split::train); const auto lines = reader.next();) {
      read.pairs.push_back(fmt::format("{}+{}: {}|{}", pair.languages[0], pair.languages[1], clean_text((*lines)[0]),
                                       clean_text((*lines)[1])));
    }
  }
  return read;
}

TEST(Tables, TakeTheirLanguagesFromTheHeaderTheNameOrTheUser) {
  EXPECT_THAT(read_table("a.tsv", "id\tno\turl\nya\tja\tx\n").pairs, ElementsAre("id+no: ya|ja"));
  EXPECT_THAT(read_table("a.tsv", "id\tpt_BR\tzh-Hans\n7\tsim\t是\n").pairs, ElementsAre("pt_BR+zh-Hans: sim|是"));
  EXPECT_THAT(read_table("a.tsv", "0.9\tja\tyes\n", {.columns = {"skip", "de", "en"}}).pairs,
              ElementsAre("de+en: ja|yes"));
  EXPECT_THAT(read_table("a.csv", "source,target\nJa,Yes\n", {.columns = {"de", "en"}}).pairs,
              ElementsAre("de+en: Ja|Yes"));
  EXPECT_THAT(
      read_table("a.jsonl", R"({"src": "a", "EN-us": "b"})", {.renames = {{"src", "de"}, {"en-US", "en"}}}).pairs,
      ElementsAre("de+en: a|b"));
  EXPECT_THAT([] { read_table("a.tsv", "Ja\tYes\n"); }, refuses("--columns"));
  EXPECT_THAT([] { read_table("a.jsonl", R"({"source": "a", "target": "b"})"); }, refuses("--rename"));
}

TEST(Tables, AFirstRowOfShortWordsIsNoHeader) {
  EXPECT_THAT(read_table("a.en-es.tsv", "no\tsi\nyes\tsí\n").pairs, ElementsAre("en+es: no|si", "en+es: yes|sí"));
}

TEST(Tables, GiveEveryPairOfTheirLanguagesAroundGaps) {
  EXPECT_THAT(read_table("a.csv", "cs,de,en\na,,c\n,\"e\nf\",g\n").pairs, ElementsAre("cs+en: a|c", "de+en: e f|g"));
  EXPECT_THAT(read_table("a.jsonl", R"({"translation": {"de": "a", "en": "b"}}
{"translation": {"fr": "c", "en": "d", "de": null}})")
                  .pairs,
              ElementsAre("de+en: a|b", "en+fr: d|c"));
}

TEST(Tables, PlainTabsKeepTheirQuotationMarks) {
  EXPECT_THAT(read_table("de-en.tsv", "\"Ja\"\t\"Yes\"\na b\tc d\n").pairs,
              ElementsAre("de+en: \"Ja\"|\"Yes\"", "de+en: a b|c d"));
  EXPECT_THAT(read_table("de-en.tsv", "\"Ja\tx\nnein\"\ty\n").pairs, ElementsAre("de+en: \"Ja|x", "de+en: nein\"|y"));
}

TEST(Tables, AFewInvalidRowsAreReportedAndManyRefused) {
  for (const auto& [name, separator] : {std::pair{"a.tsv", "\t"}, {"a.csv", ","}}) {
    const auto text = [&](const std::string& rows) {
      return absl::StrReplaceAll("de|en\n" + rows, {{"|", separator}});
    };
    const TableRead read = read_table(name, text("a|b\nc|d|e\ncaf\xE9|f\ng|h\n"));
    EXPECT_THAT(read.pairs, ElementsAre("de+en: a|b", "de+en: g|h"));
    EXPECT_THAT(read.warnings, ElementsAre(HasSubstr("line 4"), HasSubstr("line 3")));
    EXPECT_THAT([&] { read_table(name, text(joined(Lines(9, "a|b|c")))); }, refuses("another number of cells"));
    EXPECT_THAT([&] { read_table(name, text(joined(Lines(9, "\xE9|b")))); }, refuses("--encoding"));
  }
  EXPECT_THAT([] { read_table("a.csv", "de,en\n\"a,b\nc,d\ne,f\n"); }, refuses("never closed"));
  const std::string line = R"({"de": "a", "en": "b"})";
  EXPECT_THAT(read_table("a.jsonl", joined({line, "{", line})).warnings, ElementsAre(HasSubstr("line 2")));
  EXPECT_THAT([] { read_table("a.tmx", "<tmx>\n<tu></tmx>"); }, refuses("a.tmx, line 2"));
}

TEST(Archives, UnpackNothingOutsideTheirFolder) {
  const Scratch scratch;
  for (const char* name : {"a.de", "a.en", "b.de"}) scratch.write(name, "text\n");
  ASSERT_EQ(
      run({"tar", "-C", scratch.path(), "-cPf", scratch / "a.tar", "--transform=s,^b,../../b,", "a.de", "a.en", "b.de"})
          .status,
      0);
  EXPECT_EQ(find_inputs({{scratch / "a.tar"}}, scratch / "copies/deep").pairs.size(), 1);
  EXPECT_FALSE(fs::exists(scratch / "copies/b.de"));
}

}  // namespace
}  // namespace gourmet::testing
