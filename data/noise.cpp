#include "data/noise.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gourmet {
namespace {

struct NoisyWord {
  /// Empty once it is hidden.
  std::span<const Token> pieces;
  RandomKey key;
  double place = 0;
};
using NoisyWords = std::vector<NoisyWord>;

/// In a line without spaces, as in Chinese, each piece stands for a word.
NoisyWords words_of(std::span<const Token> tokens, const Vocabulary& vocabulary, RandomKey key) {
  const auto starts_word = [&](Token piece) { return vocabulary.spelling(piece).starts_with(' '); };
  const bool spaced = std::ranges::count_if(tokens, starts_word) > 1;
  NoisyWords words;
  for (auto begin = tokens.begin(); begin != tokens.end();) {
    const auto end = spaced ? std::find_if(begin + 1, tokens.end(), starts_word) : begin + 1;
    words.push_back({{std::exchange(begin, end), end}, key.with(words.size())});
  }
  return words;
}

void shuffle_words(NoisyWords& words, int furthest) {
  for (double i = 0; NoisyWord& word : words) word.place = i++ + word.key.uniform() * (furthest + 1);
  std::ranges::stable_sort(words, {}, &NoisyWord::place);
}

void drop_words(NoisyWords& words, double chance, RandomKey key) {
  const auto is_dropped = [&](const NoisyWord& word) { return word.key.with("drop").uniform() < chance; };
  if (words.empty() || !std::ranges::all_of(words, is_dropped)) return void(std::erase_if(words, is_dropped));
  words = {words[key.below(words.size())]};
}

void shuffle_sentences(NoisyWords& words, const Vocabulary& vocabulary) {
  constexpr std::array<std::string_view, 7> kStops{".", "!", "?", "。", "！", "？", "।"};
  std::optional<double> place;
  for (NoisyWord& word : words) {
    place = word.place = place.value_or(word.key.with("sentence").uniform());
    const std::string_view last = word.pieces.empty() ? std::string_view() : vocabulary.spelling(word.pieces.back());
    if (std::ranges::any_of(kStops, [&](std::string_view stop) { return last.ends_with(stop); })) place.reset();
  }
  std::ranges::stable_sort(words, {}, &NoisyWord::place);
}

size_t poisson(double mean, RandomKey key) {
  size_t count = 0;
  double left = key.uniform();
  double chance = std::exp(-mean);
  while (left >= chance && chance > 0) {
    left -= chance;
    chance *= mean / static_cast<double>(++count);
  }
  return count;
}

// The spans are dealt among the words that stay, so none overlap, and the share is exact on average.
void hide_spans(NoisyWords& words, double share, double mean_length, RandomKey key) {
  const auto hidden = static_cast<size_t>(share * static_cast<double>(words.size()) + key.uniform());
  std::vector<size_t> lengths;
  for (size_t left = hidden; left > 0; left -= lengths.back())
    lengths.push_back(std::min(poisson(mean_length, key.with(lengths.size())), left));
  const size_t places = words.size() - hidden + lengths.size();
  NoisyWords result;
  for (size_t place = 0, next = 0; place < places; ++place) {
    const uint64_t span = key.with("places").permute(place, places);
    result.push_back(span < lengths.size() ? NoisyWord{{}, key} : words[next]);
    next += span < lengths.size() ? lengths[span] : 1;
  }
  words = std::move(result);
}

}  // namespace

Tokens WordNoise::operator()(std::span<const Token> tokens, const Vocabulary& vocabulary, RandomKey key) const {
  NoisyWords words = words_of(tokens, vocabulary, key);
  shuffle_words(words, shuffle);
  drop_words(words, drop, key);
  for (NoisyWord& word : words) {
    if (word.key.with("blank").uniform() < blank) word.pieces = {};
  }
  if (spans > 0) {
    shuffle_sentences(words, vocabulary);
    hide_spans(words, spans, span_length, key.with("spans"));
  }
  Tokens noisy;
  for (const NoisyWord& word : words) {
    if (word.pieces.empty()) noisy.push_back(vocabulary.unknown());
    noisy.insert(noisy.end(), word.pieces.begin(), word.pieces.end());
  }
  return noisy;
}

Tokens mask_pieces(std::span<Token> tokens, double share, const Vocabulary& vocabulary, RandomKey key) {
  Tokens asked(tokens.size(), kNoToken);
  const auto ask = [&](size_t i) {
    asked[i] = tokens[i];
    const double kind = key.with("kind").with(i).uniform();
    if (kind < 0.9)
      tokens[i] =
          kind < 0.8 ? vocabulary.unknown() : static_cast<Token>(key.with("any").with(i).below(vocabulary.pieces()));
  };
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (key.with(i).uniform() < share) ask(i);
  }
  if (!asked.empty() && std::ranges::max(asked) == kNoToken) ask(key.below(asked.size()));
  return asked;
}

}  // namespace gourmet
