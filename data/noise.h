#pragma once

#include "common/random.h"
#include "data/vocabulary.h"

namespace gourmet {

/// What a denoising auto-encoder does to whole words, in this order (Lample et al. 2018).
struct WordNoise {
  /// No word moves further than this.
  int shuffle = 0;
  /// Chances. One word always stays, and a blanked word becomes the unknown piece.
  double drop = 0;
  double blank = 0;

  Tokens operator()(std::span<const Token> tokens, const Vocabulary& vocabulary, RandomKey key) const;
};

}  // namespace gourmet
