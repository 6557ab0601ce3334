#include "evaluation/tokenizer.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <cctype>

namespace gourmet {
namespace evaluation {
namespace {

using CharacterClass = bool (*)(char32_t);

bool is_digit(char32_t c) { return c >= '0' && c <= '9'; }
bool is_hyphen(char32_t c) { return c == '-'; }
bool is_period_or_comma(char32_t c) { return c == '.' || c == ','; }
bool is_anything(char32_t /*c*/) { return true; }

bool always_stands_alone(char32_t c) {
  return is_ascii_punctuation(c) && !is_period_or_comma(c) && !is_hyphen(c) && c != '\'';
}

template <uint32_t categories>
bool in_category(char32_t c) {
  return (U_GET_GC_MASK(static_cast<UChar32>(c)) & categories) != 0;
}

/// sacreBLEU means to include the ideographs from U+20000, but its five-digit escapes select U+2001 to U+2A6D instead:
/// dashes, curly quotes, arrows and the like. Published scores depend on that.
bool counts_as_chinese(char32_t c) {
  static constexpr std::pair<char32_t, char32_t> kRanges[] = {
      {0x2001, 0x2a6d}, {0x2e80, 0x2fdf}, {0x2ff0, 0x303f}, {0x3100, 0x312f}, {0x31a0, 0x31ef},
      {0x3200, 0x4db5}, {0x4e00, 0x9fbb}, {0xf900, 0xfa2d}, {0xfa30, 0xfa6a}, {0xfa70, 0xfad9},
      {0xfe10, 0xfe1f}, {0xfe30, 0xfe4f}, {0xff00, 0xffef}};
  return std::ranges::any_of(kRanges, [c](const auto& range) { return c >= range.first && c <= range.second; });
}

Text replace_all(TextView text, TextView pattern, TextView replacement) {
  Text result;
  for (size_t found = 0; (found = text.find(pattern)) != TextView::npos; text.remove_prefix(found + pattern.size())) {
    result.append(text.substr(0, found)).append(replacement);
  }
  return result.append(text);
}

template <CharacterClass selected>
Text isolate(TextView text) {
  Text result;
  result.reserve(2 * text.size());
  for (const char32_t c : text) {
    if (selected(c)) {
      result.append({' ', c, ' '});
    } else {
      result.push_back(c);
    }
  }
  return result;
}

enum class Side { before, after };

/// Isolates each `mark` whose neighbour on that side is (or, with `wanted` false, is not) in the class `neighbour`.
/// As in a regular expression's replacement, a match uses up both characters, so "a.." has one match and not two.
template <CharacterClass mark, Side side, CharacterClass neighbour, bool wanted>
Text isolate_beside(TextView text) {
  Text result;
  result.reserve(2 * text.size());
  for (size_t i = 0; i < text.size(); ++i) {
    const char32_t first = text[i];
    const bool has_next = i + 1 < text.size();
    if (side == Side::before && has_next && mark(text[i + 1]) && neighbour(first) == wanted) {
      result.append({first, ' ', text[++i], ' '});
    } else if (side == Side::after && has_next && mark(first) && neighbour(text[i + 1]) == wanted) {
      result.append({' ', first, ' ', text[++i]});
    } else {
      result.push_back(first);
    }
  }
  return result;
}

/// Marks stay inside numbers, as in "3.14".
template <CharacterClass mark, CharacterClass digit>
Text isolate_outside_numbers(TextView text) {
  return isolate_beside<mark, Side::after, digit, false>(isolate_beside<mark, Side::before, digit, false>(text));
}

Text isolate_ascii_punctuation(TextView text) {
  const Text spaced = isolate_outside_numbers<is_period_or_comma, is_digit>(isolate<always_stands_alone>(text));
  return isolate_beside<is_hyphen, Side::before, is_digit, true>(spaced);
}

/// The order matters: "&amp;lt;" becomes "<", and "&amp;quot;" becomes "&quot;".
Text without_markup(Text text) {
  static constexpr std::pair<TextView, TextView> kReplacements[] = {
      {U"<skipped>", U""}, {U"-\n", U""}, {U"&quot;", U"\""}, {U"&amp;", U"&"}, {U"&lt;", U"<"}, {U"&gt;", U">"}};
  for (const auto& [pattern, replacement] : kReplacements) {
    if (text.find(pattern) != Text::npos) text = replace_all(text, pattern, replacement);
  }
  return text;
}

}  // namespace

Text tokenize(std::string_view line, Tokenizer tokenizer) {
  Text text = decode(line);
  while (!text.empty() && is_space(text.back())) text.pop_back();
  switch (tokenizer) {
    case Tokenizer::standard:
      return isolate_ascii_punctuation(U' ' + without_markup(std::move(text)) + U' ');
    case Tokenizer::chinese:
      text.erase(text.begin(), std::ranges::find_if_not(text, is_space));
      return isolate_ascii_punctuation(isolate<counts_as_chinese>(text));
    case Tokenizer::international:
      return isolate<in_category<U_GC_S_MASK>>(
          isolate_outside_numbers<in_category<U_GC_P_MASK>, in_category<U_GC_N_MASK>>(text));
    case Tokenizer::characters:
      return isolate<is_anything>(text);
    case Tokenizer::none:
      break;
  }
  return text;
}

}  // namespace evaluation

std::string_view name_of(Tokenizer tokenizer) {
  return std::ranges::find(kTokenizerNames, tokenizer, [](const auto& entry) { return entry.second; })->first;
}

Tokenizer tokenizer_for(std::string_view language_code) {
  static constexpr std::string_view kChinese[] = {"zh", "zho", "chi", "cmn", "yue", "wuu", "lzh"};
  static constexpr std::string_view kWithoutSpaces[] = {"ja",  "jpn", "th",  "tha", "km",  "khm", "my",  "mya",
                                                        "bur", "lo",  "lao", "dz",  "dzo", "bo",  "bod", "tib"};
  std::string language(language_code.substr(0, language_code.find_first_of("-_")));
  for (char& c : language) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (std::ranges::contains(kChinese, language)) return Tokenizer::chinese;
  if (std::ranges::contains(kWithoutSpaces, language)) return Tokenizer::characters;
  return Tokenizer::standard;
}

}  // namespace gourmet
