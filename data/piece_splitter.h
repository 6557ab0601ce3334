#pragma once

#include <array>

#include "common/random.h"
#include "data/vocabulary.h"

namespace gourmet {

/// Subword sampling on text that is tokens already, in the manner of BPE-dropout (Provilkov et al. 2020): a piece falls
/// apart into two with some probability, and so may each of those. The text stays the same.
class PieceSplitter {
 public:
  PieceSplitter(const Vocabulary& vocabulary, double probability);

  /// The tokens as they are, if the result would be longer than `most`.
  Tokens operator()(Tokens tokens, RandomKey key, size_t most) const;

 private:
  void append(Token piece, RandomKey key, Tokens& out) const;

  double probability_;
  /// [pieces]; kNoToken where there are none.
  std::vector<std::array<Token, 2>> halves_;
};

}  // namespace gourmet
