#pragma once

#include <algorithm>

#include "data/vocabulary.h"

namespace gourmet {

/// The most pieces that a model reads or writes in one sentence.
inline constexpr int kMostPositions = 2048;

/// Cut to that.
inline Tokens fitted(Tokens tokens) {
  tokens.resize(std::min<size_t>(tokens.size(), kMostPositions));
  return tokens;
}

/// What a piece of a source with inline terms is (Dinu et al. 2019).
enum class TermRole : int8_t { none = -1, term, translation };

/// What a translation must have: any one of these.
using RequiredTerm = std::vector<Tokens>;

/// A lexicon's translation of the source's pieces [begin, end).
struct Suggestion {
  int begin;
  int end;
  Tokens pieces;
  float probability;
};

/// A sentence to encode, without its tag and end of sentence.
struct Source {
  Tokens tokens;
  Language target_language;
  /// Keys the example's dropout, or a sampled translation.
  uint64_t key = 0;
  /// Its own, where the model needs that.
  Language language = 0;

  /// By piece; or empty, for none.
  std::vector<TermRole> roles;
  /// What the second encoder reads.
  Tokens second;
  /// Both are spelt as the model's output layer wants them.
  std::vector<RequiredTerm> required;
  std::vector<Suggestion> suggestions;

  /// As the encoder reads it, with its tag and end of sentence.
  int64_t rows(const Vocabulary& vocabulary) const { return first_row(vocabulary) + std::ssize(tokens) + 1; }
  /// That of its first piece.
  int first_row(const Vocabulary& vocabulary) const {
    return vocabulary.source_tag(language, target_language) == kNoToken ? 0 : 1;
  }
};

}  // namespace gourmet
