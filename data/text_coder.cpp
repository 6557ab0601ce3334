#include "data/text_coder.h"

namespace gourmet {

TextCoder::TextCoder(const Vocabulary& vocabulary, const std::string& language)
    : for_sources_(vocabulary),
      for_targets_(vocabulary.for_text_in(language)),
      forward_(Transliterator::forward(vocabulary.transliteration(language))),
      backward_(Transliterator::backward(vocabulary.transliteration(language))) {}

Recoder::Recoder(Vocabulary from, Vocabulary to)
    : from_(std::move(from)), to_(std::move(to)), same_pieces_(from_.pieces_digest() == to_.pieces_digest()) {}

Tokens Recoder::recode(Tokens tokens, const std::string& language, bool as_target) {
  const auto [entry, is_new] = coders_.try_emplace(language);
  if (is_new && (!same_pieces_ || from_.transliteration(language) != to_.transliteration(language)))
    entry->second.emplace(TextCoder(from_, language), TextCoder(to_, language));
  if (!entry->second) return tokens;
  auto& [from, to] = *entry->second;
  const std::string text = from.decode(tokens);
  return as_target ? to.encode_target(text) : to.encode_source(text);
}

}  // namespace gourmet
