#pragma once

#include "common/files.h"
#include "common/random.h"

namespace gourmet {

/// A text as the numbers of its commonest words, without case, in the order of their frequency.
struct WordText {
  /// Throws a UserError if it is not UTF-8, or has too few words that come three times.
  static WordText read(const fs::path& path, size_t most_words);

  struct Stream {
    std::vector<int64_t> words;
    std::vector<int64_t> lines;
  };
  /// One pass: the lines in a random order, with common words thinned out as word2vec does.
  Stream shuffled(RandomKey key) const;

  std::vector<std::string> words;
  std::vector<double> counts;
  std::vector<int32_t> tokens;
  /// Of each line among the tokens, and the last one's end.
  std::vector<size_t> starts{0};
};

}  // namespace gourmet
