#pragma once

#include <array>
#include <vector>

#include "data/vocabulary.h"

namespace gourmet {

/// Gives what Vocabulary::encode does, but remembers recent words, in a fixed amount of memory. For one thread.
class CachingEncoder {
 public:
  explicit CachingEncoder(Vocabulary vocabulary);

  /// Appends the pieces of a clean text.
  void encode(std::string_view clean, Tokens& tokens);

 private:
  /// One cache line: a word's tokens, then its bytes. A word has one possible slot, and evicts whatever is there.
  struct alignas(64) Slot {
    std::array<char, 62> content;
    uint8_t word_bytes;
    uint8_t token_count;
  };

  void encode_word(std::string_view word, Tokens& tokens);

  Vocabulary vocabulary_;
  std::vector<Slot> slots_;
};

}  // namespace gourmet
