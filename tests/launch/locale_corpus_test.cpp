#include "launch/demo/locale_corpus.h"

#include <map>
#include <set>

#include "evaluation/language_identifier.h"
#include "evaluation/tokenizer.h"
#include "tests/support/support.h"

namespace gourmet::testing {
namespace {

/// The lines of each file, by its path within the corpus.
std::map<std::string, std::vector<std::string>> generate() {
  const Scratch scratch;
  write_locale_corpus(scratch.path());
  std::map<std::string, std::vector<std::string>> files;
  for (const auto& entry : fs::recursive_directory_iterator(scratch.path())) {
    if (entry.is_regular_file()) files[entry.path().lexically_relative(scratch.path())] = lines_of(read_file(entry));
  }
  return files;
}

std::string language_of(const std::string& file) { return file.substr(file.size() - 2); }
bool is_training(const std::string& file) { return file.contains("-train."); }

TEST(LocaleCorpus, HasTheOpusLayoutAndNeverRepeatsALine) {
  const auto files = generate();
  EXPECT_EQ(files.size(), 2 * (6 * 3 + 15));
  EXPECT_TRUE(files.contains("supervised/en-zh/opus.en-zh-dev.zh"));
  EXPECT_TRUE(files.contains("zero-shot/ar-de/opus.ar-de-test.ar"));
  std::set<std::string> seen;
  for (const auto& [file, lines] : files) {
    EXPECT_EQ(lines.size(), is_training(file) ? 6000 : file.starts_with("zero-shot") ? 50 : 100) << file;
    for (const std::string& line : lines) ASSERT_TRUE(seen.insert(line).second) << file << ": " << line;
  }
  EXPECT_TRUE(files == generate()) << "a second corpus differs";
}

TEST(LocaleCorpus, HasPlainScorableLinesOfRecognisableLanguages) {
  const auto files = generate();
  const std::string codes = "ar de en fr nl ru zh";
  const auto index_of = [&](const std::string& file) { return static_cast<int>(codes.find(language_of(file)) / 3); };
  std::vector<std::vector<std::string>> samples(7);
  for (const auto& [file, lines] : files) {
    if (is_training(file)) samples[index_of(file)] = lines;
  }
  const LanguageIdentifier identifier(samples);
  for (const auto& [file, lines] : files) {
    if (is_training(file)) continue;
    size_t scorable = 0;
    for (const std::string& line : lines) {
      ASSERT_EQ(identifier.identify(line), index_of(file)) << file << ": " << line;
      const evaluation::Text text = evaluation::tokenize(line, tokenizer_for(language_of(file)));
      ASSERT_EQ(text.find_first_of(U"\u00a0\u00ad\u200e\u200f\u202f٠١٢٣٤٥٦٧٨٩"), evaluation::Text::npos) << line;
      scorable += evaluation::split(text).size() >= 4;
    }
    EXPECT_GE(scorable, lines.size() * 9 / 10) << file;
  }
}

TEST(LocaleCorpus, PutsTheSameItemOnBothSides) {
  const auto files = generate();
  const auto digits = [](std::string line) {
    std::erase_if(line, [](char c) { return c < '0' || c > '9'; });
    return line;
  };
  const auto& german = files.at("zero-shot/de-ru/opus.de-ru-test.de");
  const auto& russian = files.at("zero-shot/de-ru/opus.de-ru-test.ru");
  for (size_t i = 0; i < german.size(); ++i) EXPECT_EQ(digits(german[i]), digits(russian[i])) << german[i];
}

}  // namespace
}  // namespace gourmet::testing
