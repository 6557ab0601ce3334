#pragma once

#include "data/vocabulary.h"

namespace gourmet {

/// Sentences, one after another. None is empty.
class Sentences {
 public:
  void add(std::span<const Token> sentence) {
    tokens_.insert(tokens_.end(), sentence.begin(), sentence.end());
    starts_.push_back(static_cast<uint32_t>(tokens_.size()));
  }

  size_t size() const { return starts_.size() - 1; }
  const Tokens& tokens() const { return tokens_; }
  /// Among all the tokens.
  uint32_t start(size_t sentence) const { return starts_[sentence]; }
  std::span<const Token> operator[](size_t i) const { return {&tokens_[starts_[i]], starts_[i + 1] - starts_[i]}; }

 private:
  Tokens tokens_;
  std::vector<uint32_t> starts_{0};
};

/// What is found for one target token.
struct Link {
  /// Its likeliest source position, or -1 for none.
  int32_t source = -1;
  /// log p(token | source sentence) - log p(token), by what all the other tokens teach. Around 0 for a chance pair.
  float evidence = 0;
};

/// Trains fast_align's model (Dyer et al. 2013) on these pairs, and returns a link for each target token. It runs on
/// all threads, and does not depend on their number.
///   p(f_j | e) = p0 t(f_j | null) + (1 - p0) sum_i t(f_j | e_i) exp(-tension |i / n - j / m|) / Z_j
std::vector<Link> align(const Sentences& sources, const Sentences& targets, int iterations = 5);

}  // namespace gourmet
