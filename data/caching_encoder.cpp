#include "data/caching_encoder.h"

#include <xxhash.h>

#include <cstring>

#include "data/cleaning.h"

namespace gourmet {
namespace {

constexpr size_t kSlots = 1 << 18;

}  // namespace

CachingEncoder::CachingEncoder(Vocabulary vocabulary) : vocabulary_(std::move(vocabulary)), slots_(kSlots) {}

void CachingEncoder::encode(std::string_view clean, Tokens& tokens) {
  for_each_word(clean, [&](std::string_view word) { encode_word(word, tokens); });
}

void CachingEncoder::encode_word(std::string_view word, Tokens& tokens) {
  Slot& slot = slots_[XXH3_64bits(word.data(), word.size()) % kSlots];
  char* content = slot.content.data();
  if (word == std::string_view(content + slot.token_count * sizeof(Token), slot.word_bytes)) {
    for (int i = 0; i < slot.token_count; ++i) {
      std::memcpy(&tokens.emplace_back(), content + i * sizeof(Token), sizeof(Token));
    }
    return;
  }

  const size_t begin = tokens.size();
  vocabulary_.encode_word(word, tokens);
  const size_t count = tokens.size() - begin;
  if (count * sizeof(Token) + word.size() > slot.content.size()) return;
  std::memcpy(content, &tokens[begin], count * sizeof(Token));
  std::memcpy(content + count * sizeof(Token), word.data(), word.size());
  slot.token_count = count;
  slot.word_bytes = word.size();
}

}  // namespace gourmet
