#pragma once

#include <cstdint>
#include <span>

#include "evaluation/text.h"

namespace gourmet::evaluation {

/// The n-grams of one order.
struct NgramCounts {
  int64_t hypothesis = 0;
  int64_t reference = 0;
  /// The sum, over different n-grams, of the smaller of their two counts.
  int64_t matched = 0;

  NgramCounts& operator+=(const NgramCounts& other) {
    hypothesis += other.hypothesis;
    reference += other.reference;
    matched += other.matched;
    return *this;
  }
};

/// Sets `counts[n - 1]` for each order n.
void count_ngrams(const SentencePair& pair, std::span<NgramCounts> counts);

/// Names an n-gram exactly, by the number given to its first n - 1 symbols and by its last symbol.
constexpr uint64_t ngram_key(uint32_t prefix, char32_t last) { return uint64_t{prefix} << 32 | last; }

}  // namespace gourmet::evaluation
