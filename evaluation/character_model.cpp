#include "evaluation/character_model.h"

#include <unicode/uchar.h>

#include <cmath>

#include "evaluation/interner.h"

namespace gourmet::evaluation {
namespace {

constexpr double kDiscount = 0.75;
constexpr double kUnseenCharacter = 1.0 / (UCHAR_MAX_VALUE + 1);
/// The contexts of single characters, and of blocks.
constexpr uint32_t kRoot = 0;
constexpr uint32_t kBlockRoot = 1;
constexpr size_t kRoots = 2;

struct Ngram {
  uint32_t hash = 0;
  int order = 0;
  /// Without the last character, and without the first.
  uint32_t context = kRoot;
  uint32_t shorter = kRoot;
  /// Occurrences at the highest order; below it, the number of different n-grams that back off to this one.
  int count = 0;
  /// The sum and the number of the counts that have this n-gram as their context.
  int total_after = 0;
  int kinds_after = 0;

  /// The share of probability that this context leaves to the next shorter one.
  double backoff() const { return kinds_after == 0 ? 1 : kDiscount * kinds_after / total_after; }
};

/// The roots come first, and each n-gram comes after its `shorter`.
std::vector<Ngram> collect_ngrams(const std::vector<Text>& sentences, size_t characters) {
  Interner<uint64_t> numbers((kModelOrder + 1) * characters + kRoots);
  std::vector<Ngram> ngrams(kRoots);
  for (size_t root = 0; root < kRoots; ++root) numbers.add(UINT64_MAX - root);
  for (const Text& sentence : sentences) {
    NgramWindow window;
    std::array<uint32_t, kModelOrder + 1> before{};
    for (const char32_t c : sentence) {
      window.push(c);
      std::array<uint32_t, kModelOrder + 1> here{};
      for (int n = 0; n < window.size(); ++n) {
        here[n] = numbers.add(uint64_t{window[n]} << 8 | n);
        if (here[n] < ngrams.size()) continue;
        ngrams.push_back({window[n], n,
                          n == 0   ? kBlockRoot
                          : n == 1 ? kRoot
                                   : before[n - 1],
                          n == 0 ? kRoot : here[n - 1]});
        if (n > 0) ++ngrams[here[n - 1]].count;
      }
      ++ngrams[here[window.size() - 1]].count;
      before = here;
    }
  }
  for (size_t i = kRoots; i < ngrams.size(); ++i) {
    ngrams[ngrams[i].context].total_after += ngrams[i].count;
    ++ngrams[ngrams[i].context].kinds_after;
  }
  return ngrams;
}

}  // namespace

Text model_text(std::string_view utf8) {
  const Text lowercase = decode_lowercase(utf8);
  Text text;
  for (const TextView word : split(lowercase)) text.append(1, ' ').append(word);
  std::ranges::replace_if(text, [](char32_t c) { return c >= '0' && c <= '9'; }, '0');
  return text.empty() ? text : text + U' ';
}

CharacterModel train_character_model(const std::vector<Text>& sentences) {
  CharacterModel model;
  for (const Text& sentence : sentences) model.characters += sentence.size();
  const std::vector<Ngram> ngrams = collect_ngrams(sentences, model.characters);
  model.per_character = std::log(ngrams[kRoot].backoff() * ngrams[kBlockRoot].backoff() * kUnseenCharacter);
  std::vector<double> probability(ngrams.size(), kUnseenCharacter);
  for (size_t i = kRoots; i < ngrams.size(); ++i) {
    // P(c | h) = (count(hc) - D) / total(h) + backoff(h) P(c | h without its first character).
    const Ngram& ngram = ngrams[i];
    const Ngram& context = ngrams[ngram.context];
    const double if_unseen = context.backoff() * probability[ngram.shorter];
    const double own = (ngram.count - kDiscount) / context.total_after;
    probability[i] = if_unseen + (ngram.order == 0 ? own / NgramWindow::kBlockSize : own);
    // What being seen gains at this position, and what being a context costs at the next.
    model.weights.push_back({ngram.hash, static_cast<float>(std::log(probability[i] / if_unseen * ngram.backoff()))});
  }
  return model;
}

}  // namespace gourmet::evaluation
