#include "worker/line_splitting.h"

#include <unicode/brkiter.h>

#include <algorithm>
#include <stdexcept>

#include "data/cleaning.h"

namespace gourmet {
namespace {

std::vector<std::string> split_sentences(const std::string& line) {
  UErrorCode status = U_ZERO_ERROR;
  // With its list of abbreviations, ICU does not cut after "Mr.".
  thread_local const std::unique_ptr<icu::BreakIterator> breaks(
      icu::BreakIterator::createSentenceInstance(icu::Locale("en@ss=standard"), status));
  if (!breaks) throw std::runtime_error(u_errorName(status));
  const icu::UnicodeString text = icu::UnicodeString::fromUTF8(line);
  breaks->setText(text);
  std::vector<std::string> sentences;
  for (int begin = breaks->first(), end = breaks->next(); end != icu::BreakIterator::DONE;
       begin = end, end = breaks->next()) {
    text.tempSubStringBetween(begin, end).toUTF8String(sentences.emplace_back());
  }
  return sentences;
}

/// Before the last word that starts in the second half of the first `size` tokens or, failing that, the last character.
size_t place_to_cut(std::span<const Token> tokens, size_t size, const Vocabulary& vocabulary) {
  const auto starts_word = [](unsigned char byte) { return byte == ' '; };
  const auto starts_character = [](unsigned char byte) { return (byte & 0xC0) != 0x80; };
  for (const auto starts : {+starts_word, +starts_character}) {
    for (size_t place = size; place > size / 2; --place) {
      if (starts(vocabulary.spelling(tokens[place])[0])) return place;
    }
  }
  return size;
}

}  // namespace

std::vector<Tokens> split_line(const std::string& line, const Vocabulary& vocabulary, int most) {
  if (Tokens whole = vocabulary.encode(line); std::ssize(whole) <= most) return {std::move(whole)};
  const size_t longest = std::max(most, kLongestPart);
  std::vector<Tokens> parts;
  for (const std::string& sentence : split_sentences(clean_text(line))) {
    const Tokens tokens = vocabulary.encode(sentence);
    for (std::span<const Token> rest = tokens; !rest.empty();) {
      const size_t count = (rest.size() + longest - 1) / longest;
      const size_t size = count == 1 ? rest.size() : place_to_cut(rest, rest.size() / count, vocabulary);
      parts.emplace_back(rest.begin(), rest.begin() + static_cast<ptrdiff_t>(size));
      rest = rest.subspan(size);
    }
  }
  return parts;
}

void append_part(std::string& line, std::string_view part) {
  const auto ends_with = [&](std::string_view mark) { return line.ends_with(mark); };
  const bool unspaced = std::ranges::any_of(std::array{"。", "！", "？", "」"}, ends_with);
  if (!line.empty() && !part.empty() && !unspaced) line += ' ';
  line += part;
}

}  // namespace gourmet
