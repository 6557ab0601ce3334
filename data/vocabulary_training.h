#pragma once

#include <vector>

#include "data/vocabulary.h"
#include "data/word_sample.h"

namespace gourmet {

/// The 256 bytes, the special symbols and some room.
inline constexpr int kFewestPieces = 300;
inline constexpr int kMostPieces = 1'000'000;

/// A size that gives each piece enough examples: 4,000 for 30,000 sentence pairs, and at most 64,000.
int default_vocabulary_size(int64_t training_pairs);

/// Byte-pair encoding with byte fallback. It has `size` pieces, or as many as the words allow, and no languages yet.
Vocabulary train_vocabulary(const std::vector<WordCount>& words, int size);

}  // namespace gourmet
