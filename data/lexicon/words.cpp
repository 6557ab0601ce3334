#include "data/lexicon/words.h"

#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <algorithm>

#include "data/cleaning.h"

namespace gourmet {
namespace {

bool is_of_unspaced_script(int c) {
  if (c < 0x80) return false;
  const int kind = u_getIntPropertyValue(c, UCHAR_LINE_BREAK);
  return kind == U_LB_IDEOGRAPHIC || kind == U_LB_COMPLEX_CONTEXT || kind == U_LB_CONDITIONAL_JAPANESE_STARTER;
}

bool is_letter_or_digit(int c) { return (U_GET_GC_MASK(c) & (U_GC_L_MASK | U_GC_N_MASK | U_GC_M_MASK)) != 0; }

bool is_part_of_word(int c) { return c < 0 || (is_letter_or_digit(c) && !is_of_unspaced_script(c)); }

void append_character(int c, std::string& text) {
  if (c < 0x80) return text.push_back(static_cast<char>(c));
  icu::UnicodeString(static_cast<UChar32>(c)).toUTF8String(text);
}

int first_character(std::string_view text) {
  size_t position = 0;
  return text.empty() ? ' ' : next_character(text, position);
}

}  // namespace

std::vector<TextWord> split_words(std::string_view text) {
  std::vector<TextWord> words;
  bool open = false;
  for (size_t end = 0; end < text.size();) {
    const size_t begin = end;
    const int c = next_character(text, end);
    const bool joins = std::exchange(open, is_part_of_word(c)) && open;
    if (c == ' ') continue;
    if (!joins) words.push_back({{begin, end}});
    words.back().end = end;
    append_character(c == U'’' ? '\'' : u_foldCase(u_tolower(c), U_FOLD_CASE_DEFAULT), words.back().folded);
  }
  return words;
}

bool lengthens_word(std::string_view text) { return is_part_of_word(first_character(text)); }

bool ends_in_word(std::string_view text) {
  int last = ' ';
  for (size_t position = 0; position < text.size();) last = next_character(text, position);
  return is_part_of_word(last);
}

bool starts_unspaced(std::string_view text) { return is_of_unspaced_script(first_character(text)); }

bool has_letters_or_digits(std::string_view text) {
  for (size_t position = 0; position < text.size();) {
    if (is_letter_or_digit(next_character(text, position))) return true;
  }
  return false;
}

std::string capitalized(std::string_view text) {
  size_t rest = 0;
  std::string result;
  append_character(u_totitle(next_character(text, rest)), result);
  return result.append(text.substr(rest));
}

bool has_capitals_of(std::string_view phrase, std::string_view text) {
  const auto next = [](std::string_view from, size_t& position) {
    int c = ' ';
    while (c == ' ' && position < from.size()) c = next_character(from, position);
    return c;
  };
  for (size_t i = 0, j = 0; i < phrase.size();) {
    const int wanted = next(phrase, i);
    if (next(text, j) != wanted && u_isupper(wanted)) return false;
  }
  return true;
}

std::optional<TextSpan> find_phrase(std::string_view phrase, std::string_view text, std::span<const TextWord> words) {
  const std::vector<TextWord> wanted = split_words(phrase);
  for (; !wanted.empty() && wanted.size() <= words.size(); words = words.subspan(1)) {
    const TextSpan place{words[0].begin, words[wanted.size() - 1].end};
    if (std::ranges::equal(wanted, words.first(wanted.size()), {}, &TextWord::folded, &TextWord::folded) &&
        has_capitals_of(phrase, place.of(text)))
      return place;
  }
  return std::nullopt;
}

}  // namespace gourmet
