#pragma once

#include "languages/named_vectors.h"
#include "languages/words/word_text.h"

namespace gourmet {

struct SkipGramOptions {
  int dimensions = 64;
  int epochs = 20;
  /// Words on each side.
  int window = 3;
  /// With some, a word's centre and context vectors are those of the concepts, mixed by softmax(its query . their keys)
  /// (GoURMET D4.1, section 3.3.2). The entropy of that mix is penalised, with a weight that grows to `sparsity`.
  int concepts = 0;
  double sparsity = 0.01;
  /// Whether a string that is in several texts is one word.
  bool shares_strings = true;
  uint64_t seed = 1;
};

/// Skip-gram with negative sampling (Mikolov et al. 2013), on all the texts at once. Returns each one's centre vectors.
std::vector<NamedVectors> train_skip_gram(std::span<const WordText> texts, const SkipGramOptions& options);

}  // namespace gourmet
