#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gourmet::evaluation {

using Text = std::u32string;
using TextView = std::u32string_view;
using Words = std::vector<TextView>;

Text decode(std::string_view utf8);

/// With Unicode's full, language-neutral mapping, as in Python's `str.lower`.
Text decode_lowercase(std::string_view utf8);

bool is_nfc(std::string_view utf8);

/// What Python's `str.split` splits at: Unicode's white space, and the separators U+001C to U+001F.
bool is_space(char32_t c);

bool is_ascii_punctuation(char32_t c);

Words split(TextView text);

/// A hypothesis and its reference, as sequences of symbols: characters, or numbers that stand for words.
struct SentencePair {
  Text hypothesis;
  Text reference;
};

/// Equal words get equal numbers.
SentencePair number_words(const Words& hypothesis, const Words& reference);

}  // namespace gourmet::evaluation
