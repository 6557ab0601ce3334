#pragma once

#include "data/lexicon/lexicon.h"
#include "languages/named_vectors.h"

namespace gourmet {

/// Of length 1, centred, and of length 1 again, as they are best aligned (Artetxe et al. 2018).
Tensor standardized(const Tensor& rows);

/// Rows of two sets of vectors, side by side.
struct WordPairs {
  /// The strings that both have.
  static WordPairs shared(const NamedVectors& from, const NamedVectors& to);
  /// The entries whose two words have vectors, as they are spelt or without case.
  static WordPairs listed(const NamedVectors& from, const NamedVectors& to, std::span<const LexiconEntry> entries);

  std::vector<int64_t> from;
  std::vector<int64_t> to;
};

struct Precision {
  int64_t words;
  double percent;
};
/// How often the nearest vector by cosine is one of a word's translations. A word that `to` has too is left out, since
/// an alignment may have been given it.
Precision precision_at_1(const NamedVectors& from, const NamedVectors& to, const WordPairs& translations);

}  // namespace gourmet
