#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "evaluation/text.h"

namespace gourmet::evaluation {

inline constexpr int kModelOrder = 5;

/// What is modelled of a text: its lower-case words between single spaces, with every digit as 0. Empty if it has none.
Text model_text(std::string_view utf8);

/// Hashes of what ends at one position of a text: at index n the n-gram, and at 0 the character's Unicode block, which
/// lets a language claim the characters of its script that its sample lacks.
class NgramWindow {
 public:
  void push(char32_t c) {
    size_ = std::min(size_ + 1, kModelOrder + 1);
    for (int n = kModelOrder; n > 1; --n) hashes_[n] = extend(hashes_[n - 1], c);
    hashes_[1] = extend(1, c);
    hashes_[0] = extend(2, c / kBlockSize);
  }

  /// Less than kModelOrder + 1 near the start of a text.
  int size() const { return size_; }
  uint32_t operator[](int n) const { return hashes_[n] >> 32; }

  static constexpr int kBlockSize = 128;

 private:
  static uint64_t extend(uint64_t hash, char32_t c) {
    return (hash ^ (hash >> 29) ^ uint64_t{c} << 8) * 0x9e3779b97f4a7c15;
  }

  std::array<uint64_t, kModelOrder + 1> hashes_{};
  int size_ = 1;
};

/// An interpolated Kneser-Ney model of characters, rewritten as a sum so that many languages can share one look-up:
///   log P(text) = characters * per_character + the weights of the text's n-grams.
struct CharacterModel {
  struct Weight {
    uint32_t ngram;
    float value;
  };
  std::vector<Weight> weights;
  double per_character = 0;
  /// In the training text.
  size_t characters = 0;
};

CharacterModel train_character_model(const std::vector<Text>& sentences);

}  // namespace gourmet::evaluation
