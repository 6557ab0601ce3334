#include "tests/support/toy_corpus.h"

#include <unicode/unistr.h>

#include <fstream>

#include "common/random.h"
#include "data/prepare.h"

namespace gourmet::testing {
namespace {

std::string sentence(RandomKey meaning, const std::string& language) {
  constexpr uint64_t kWords = 24;
  static const std::map<std::string, std::u32string> alphabets{
      {"en", U"abcdef"}, {"de", U"ghijkl"}, {"fr", U"mnopqr"}, {"ru", U"бвгдзл"}};
  const std::u32string letters = alphabets.contains(language) ? alphabets.at(language) : U"stuvwx";
  std::string text;
  for (uint64_t i = 0; i < 4 + meaning.below(4); ++i) {
    const uint64_t word = meaning.with("words").permute(i, kWords);
    for (const char32_t letter : {letters[word % 6], letters[word / 6], letters[(word + 1) % 6], U' '})
      icu::UnicodeString(static_cast<UChar32>(letter)).toUTF8String(text);
  }
  text.back() = '\n';
  return text;
}

}  // namespace

void write_toy_pair(const fs::path& folder, const std::string& a, const std::string& b, const std::string& split,
                    int lines, uint64_t seed) {
  fs::create_directories(folder);
  const std::string stem = fmt::format("opus.{}-{}-{}", a, b, split);
  for (const std::string& language : {a, b}) {
    std::ofstream file(folder / fmt::format("{}.{}", stem, language));
    for (int i = 0; i < lines; ++i) file << sentence(RandomKey(seed).with(stem).with(i), language);
  }
}

void write_toy_text(const fs::path& folder, uint64_t seed) {
  for (const auto& [a, b, lines] : {std::tuple{"de", "en", 600}, {"en", "fr", 300}, {"en", "no", 100}}) {
    write_toy_pair(folder, a, b, "train", lines, seed);
    write_toy_pair(folder, a, b, "dev", 10, seed);
    write_toy_pair(folder, a, b, "test", 20, seed);
  }
  write_toy_pair(folder, "de", "fr", "test", 20, seed);
}

const fs::path& toy_corpus_folder() {
  static const Scratch scratch;
  static const fs::path folder = [] {
    write_toy_text(scratch / "text");
    prepare({.inputs = {{scratch / "text"}}, .out = scratch / "corpus", .vocab_size = 520});
    return scratch / "corpus";
  }();
  return folder;
}

const Corpus& toy_corpus() {
  static const Corpus corpus(toy_corpus_folder());
  return corpus;
}

}  // namespace gourmet::testing
