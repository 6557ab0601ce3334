#include "data/noise.h"

#include <algorithm>

namespace gourmet {

Tokens WordNoise::operator()(std::span<const Token> tokens, const Vocabulary& vocabulary, RandomKey key) const {
  struct Word {
    std::span<const Token> pieces;
    RandomKey key;
    double place;
  };
  const auto starts_word = [&](Token piece) { return vocabulary.spelling(piece).starts_with(' '); };
  // In a sentence without spaces, as in Chinese, each piece stands for a word.
  const bool spaced = std::ranges::count_if(tokens, starts_word) > 1;
  std::vector<Word> words;
  for (auto begin = tokens.begin(); begin != tokens.end();) {
    const auto end = spaced ? std::find_if(begin + 1, tokens.end(), starts_word) : begin + 1;
    const RandomKey own = key.with(words.size());
    words.push_back(
        {{std::exchange(begin, end), end}, own, static_cast<double>(words.size()) + own.uniform() * (shuffle + 1)});
  }
  std::ranges::stable_sort(words, {}, &Word::place);

  const auto is_dropped = [&](const Word& word) { return word.key.with("drop").uniform() < drop; };
  if (std::ranges::all_of(words, is_dropped)) {
    if (!words.empty()) words = {words[key.below(words.size())]};
  } else {
    std::erase_if(words, is_dropped);
  }
  Tokens noisy;
  for (const Word& word : words) {
    if (word.key.with("blank").uniform() < blank) {
      noisy.push_back(vocabulary.unknown());
    } else {
      noisy.insert(noisy.end(), word.pieces.begin(), word.pieces.end());
    }
  }
  return noisy;
}

}  // namespace gourmet
