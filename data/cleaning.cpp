#include "data/cleaning.h"

#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/ustring.h>
#include <unicode/utf8.h>

#include <stdexcept>

namespace gourmet {
namespace {

constexpr int kByteOrderMark = 0xFEFF;
/// Text with no character from here on is always NFC.
constexpr int kFirstCombiningMark = 0x300;
constexpr std::string_view kReplacementCharacter = "\uFFFD";

bool is_visible_ascii(char byte) { return byte > ' ' && byte < '\x7f'; }

bool is_white_space(int character) {
  return character == ' ' || (U_GET_GC_MASK(character) & (U_GC_CC_MASK | U_GC_Z_MASK)) != 0;
}

void compose(std::string& text) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* nfc = icu::Normalizer2::getNFCInstance(status);
  if (U_FAILURE(status)) throw std::runtime_error(u_errorName(status));
  if (nfc->isNormalizedUTF8(text, status)) return;
  std::string composed;
  icu::StringByteSink<std::string> sink(&composed);
  nfc->normalizeUTF8(0, text, sink, nullptr, status);
  if (U_FAILURE(status)) throw std::runtime_error(u_errorName(status));
  text = std::move(composed);
}

}  // namespace

int next_character(std::string_view text, size_t& position) {
  UChar32 character = 0;
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  U8_NEXT(bytes, position, text.size(), character);  // NOLINT(bugprone-inc-dec-in-conditions)
  return character;
}

void clean_text(std::string_view text, std::string& clean) {
  clean.clear();
  bool may_compose = false;
  // The text from `kept` to `position` is clean as it stands, and is copied in one go.
  size_t kept = 0;
  for (size_t position = 0; position < text.size();) {
    const bool lone_space = text[position] == ' ' && position > kept && text[position - 1] != ' ';
    if (is_visible_ascii(text[position]) || lone_space) {
      ++position;
      continue;
    }
    const size_t begin = position;
    const int character = next_character(text, position);
    if (character >= 0 && character != kByteOrderMark && !is_white_space(character)) {
      may_compose |= character >= kFirstCombiningMark;
      continue;
    }
    clean += text.substr(kept, begin - kept);
    kept = position;
    if (character < 0) {
      clean += kReplacementCharacter;
    } else if (character != kByteOrderMark && !clean.empty() && clean.back() != ' ') {
      clean += ' ';
    }
  }
  clean += text.substr(kept);
  if (clean.ends_with(' ')) clean.pop_back();
  if (may_compose) compose(clean);
}

std::string clean_text(std::string_view text) {
  std::string clean;
  clean_text(text, clean);
  return clean;
}

bool is_utf8(std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  u_strFromUTF8(nullptr, 0, nullptr, text.data(), static_cast<int32_t>(text.size()), &status);
  return status != U_INVALID_CHAR_FOUND;
}

bool is_blank_text(std::string_view text) {
  for (size_t position = 0; position < text.size();) {
    const int character = next_character(text, position);
    if (character < 0 || (character != kByteOrderMark && !is_white_space(character))) return false;
  }
  return true;
}

}  // namespace gourmet
