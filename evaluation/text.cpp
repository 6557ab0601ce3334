#include "evaluation/text.h"

#include <unicode/locid.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <algorithm>

#include "evaluation/interner.h"

namespace gourmet::evaluation {
namespace {

Text code_points(const icu::UnicodeString& utf16) {
  Text text;
  text.reserve(utf16.length());
  const char16_t* units = utf16.getBuffer();
  for (int32_t i = 0; i < utf16.length();) {
    UChar32 c = 0;
    U16_NEXT_UNSAFE(units, i, c);
    text.push_back(c);
  }
  return text;
}

}  // namespace

Text decode(std::string_view utf8) { return code_points(icu::UnicodeString::fromUTF8(utf8)); }

Text decode_lowercase(std::string_view utf8) {
  return code_points(icu::UnicodeString::fromUTF8(utf8).toLower(icu::Locale::getRoot()));
}

bool is_nfc(std::string_view utf8) {
  UErrorCode status = U_ZERO_ERROR;
  return icu::Normalizer2::getNFCInstance(status)->isNormalizedUTF8(utf8, status);
}

bool is_space(char32_t c) {
  if (c < 0x80) return (c >= '\t' && c <= '\r') || (c >= 0x1c && c <= ' ');
  return u_isUWhiteSpace(static_cast<UChar32>(c));
}

bool is_ascii_punctuation(char32_t c) {
  return (c >= '!' && c <= '/') || (c >= ':' && c <= '@') || (c >= '[' && c <= '`') || (c >= '{' && c <= '~');
}

Words split(TextView text) {
  Words words;
  auto start = text.begin();
  while ((start = std::find_if_not(start, text.end(), is_space)) != text.end()) {
    const auto end = std::find_if(start, text.end(), is_space);
    words.emplace_back(start, end);
    start = end;
  }
  return words;
}

SentencePair number_words(const Words& hypothesis, const Words& reference) {
  Interner<TextView> numbers(hypothesis.size() + reference.size());
  SentencePair pair;
  for (const TextView word : hypothesis) pair.hypothesis.push_back(numbers.add(word));
  for (const TextView word : reference) pair.reference.push_back(numbers.add(word));
  return pair;
}

}  // namespace gourmet::evaluation
