#pragma once

#include <absl/container/flat_hash_set.h>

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

/// What the pieces that stand side by side in some text spell together. A new piece changes how that text is cut only
/// if it is one of these.
class Neighbours {
 public:
  explicit Neighbours(Vocabulary vocabulary) : vocabulary_(std::move(vocabulary)) {}

  void add(std::span<const Token> tokens);
  /// As SentencePiece writes them.
  absl::flat_hash_set<std::string> joined() const;

 private:
  Vocabulary vocabulary_;
  absl::flat_hash_set<std::pair<Token, Token>> pairs_;
};

/// Goes on merging, for up to `more` pieces after those that there are. It leaves the text of `old` cut as it was,
/// except for characters that were bytes. Throws a UserError unless the vocabulary is byte-pair encoding.
Vocabulary grow_vocabulary(const Vocabulary& vocabulary, const std::vector<WordCount>& words, int more,
                           const Neighbours& old);

}  // namespace gourmet
