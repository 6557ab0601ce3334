#pragma once

#include "common/random.h"
#include "data/vocabulary.h"

namespace gourmet {

/// What a denoising auto-encoder does to whole words, in this order. The unknown piece stands for what is hidden.
struct WordNoise {
  /// As in Lample et al. (2018). No word moves further than `shuffle`; the others are chances, and one word stays.
  int shuffle = 0;
  double drop = 0;
  double blank = 0;
  /// As in mBART (Liu et al. 2020). The line's sentences are put in a random order, and this share of the words is
  /// hidden in spans with Poisson lengths. Each span becomes one piece, even an empty span.
  double spans = 0;
  double span_length = 3.5;

  Tokens operator()(std::span<const Token> tokens, const Vocabulary& vocabulary, RandomKey key) const;
};

/// BERT's cloze (Devlin et al. 2019). Each piece is asked for with the chance `share`, and one is if none would be. Of
/// those, 80% become the unknown piece, 10% any piece, and 10% stay. Returns what is asked for; kNoToken elsewhere.
Tokens mask_pieces(std::span<Token> tokens, double share, const Vocabulary& vocabulary, RandomKey key);

}  // namespace gourmet
