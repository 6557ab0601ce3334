#include "worker/text_translator.h"

#include <unicode/brkiter.h>

#include "common/errors.h"
#include "data/cleaning.h"

namespace gourmet {
namespace {

/// Pieces. Prepare's default limit: models have seen nothing longer.
constexpr size_t kLongestWhole = 256;

std::vector<std::string> split_sentences(const std::string& line) {
  UErrorCode status = U_ZERO_ERROR;
  const std::unique_ptr<icu::BreakIterator> breaks(
      icu::BreakIterator::createSentenceInstance(icu::Locale::getRoot(), status));
  if (U_FAILURE(status)) throw std::runtime_error(u_errorName(status));
  const icu::UnicodeString text = icu::UnicodeString::fromUTF8(line);
  breaks->setText(text);
  std::vector<std::string> sentences;
  for (int begin = breaks->first(), end = breaks->next(); end != icu::BreakIterator::DONE;
       begin = end, end = breaks->next()) {
    text.tempSubStringBetween(begin, end).toUTF8String(sentences.emplace_back());
  }
  return sentences;
}

}  // namespace

void TextTranslator::add_sources(const std::string& line, std::vector<Source>& sources) const {
  if (Tokens whole = vocabulary_.encode(line); whole.size() <= kLongestWhole) {
    return sources.push_back({std::move(whole), target_});
  }
  for (const std::string& sentence : split_sentences(line)) {
    const Tokens tokens = vocabulary_.encode(sentence);
    const size_t parts = (tokens.size() + kLongestWhole - 1) / kLongestWhole;
    for (size_t i = 0; i < parts; ++i) {
      sources.push_back(
          {{&tokens[tokens.size() * i / parts], tokens.data() + tokens.size() * (i + 1) / parts}, target_});
    }
  }
}

std::vector<std::string> TextTranslator::translate(std::span<const std::string> lines) {
  std::vector<Source> sources;
  std::vector<size_t> line_ends;
  for (const std::string& line : lines) {
    ++counts_.lines;
    if (!is_utf8(line))
      throw UserError("input line {} is not UTF-8; convert the text, for example with iconv", counts_.lines);
    add_sources(line, sources);
    line_ends.push_back(sources.size());
  }
  const std::vector<Translation> translations = translator_.translate(sources);
  std::vector<std::string> outputs;
  size_t next = 0;
  for (const size_t end : line_ends) {
    Tokens joined;
    for (; next < end; ++next) {
      counts_.source_tokens += std::ssize(sources[next].tokens);
      joined.insert(joined.end(), translations[next].tokens.begin(), translations[next].tokens.end());
    }
    counts_.target_tokens += std::ssize(joined);
    outputs.push_back(vocabulary_.decode(joined));
  }
  return outputs;
}

}  // namespace gourmet
