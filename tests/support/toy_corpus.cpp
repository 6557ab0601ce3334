#include "tests/support/toy_corpus.h"

#include <fstream>

#include "common/random.h"
#include "data/prepare.h"

namespace gourmet::testing {
namespace {

std::string sentence(RandomKey meaning, const std::string& language) {
  constexpr uint64_t kWords = 24;
  const std::string letters = language == "en"   ? "abcdef"
                              : language == "de" ? "ghijkl"
                              : language == "fr" ? "mnopqr"
                                                 : "stuvwx";
  std::string text;
  for (uint64_t i = 0; i < 4 + meaning.below(4); ++i) {
    const uint64_t word = meaning.with("words").permute(i, kWords);
    text += {letters[word % 6], letters[word / 6], letters[(word + 1) % 6], ' '};
  }
  text.back() = '\n';
  return text;
}

void write_pair(const fs::path& folder, RandomKey key, const std::string& a, const std::string& b,
                const std::string& split, int lines) {
  const std::string stem = fmt::format("opus.{}-{}-{}", a, b, split);
  for (const std::string& language : {a, b}) {
    std::ofstream file(folder / fmt::format("{}.{}", stem, language));
    for (int i = 0; i < lines; ++i) file << sentence(key.with(stem).with(i), language);
  }
}

}  // namespace

void write_toy_text(const fs::path& folder, uint64_t seed) {
  fs::create_directories(folder);
  const RandomKey key(seed);
  for (const auto& [a, b, lines] : {std::tuple{"de", "en", 600}, {"en", "fr", 300}, {"en", "no", 100}}) {
    write_pair(folder, key, a, b, "train", lines);
    write_pair(folder, key, a, b, "dev", 10);
    write_pair(folder, key, a, b, "test", 20);
  }
  write_pair(folder, key, "de", "fr", "test", 20);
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
