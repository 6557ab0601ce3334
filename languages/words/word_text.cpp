#include "languages/words/word_text.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>

#include "common/errors.h"
#include "data/cleaning.h"
#include "data/formats/line_reader.h"
#include "data/lexicon/words.h"

namespace gourmet {

WordText WordText::read(const fs::path& path, size_t most_words) {
  constexpr int64_t kFewestUses = 3;
  absl::flat_hash_map<std::string, int32_t> numbers;
  std::vector<std::pair<int64_t, std::string>> by_number;
  std::vector<int32_t> all;
  for (LineReader reader({path}); const auto line = reader.next(); all.push_back(-1)) {
    if (line->size() > kMaxLineBytes || !is_utf8(*line)) {
      throw UserError("{}, line {}, is not UTF-8, or has over {} bytes; give a sentence or a paragraph on each line",
                      path, reader.lines(), kMaxLineBytes);
    }
    for (const TextWord& word : split_words(clean_text(*line))) {
      const auto [entry, is_new] = numbers.try_emplace(word.folded, numbers.size());
      if (is_new) by_number.emplace_back(0, word.folded);
      ++by_number[all.emplace_back(entry->second)].first;
    }
  }
  std::ranges::sort(by_number, std::greater());
  WordText text;
  std::vector<int32_t> ranks(by_number.size(), -1);
  for (const auto& [count, word] : by_number) {
    if (count < kFewestUses || text.words.size() == most_words) break;
    ranks[numbers.at(word)] = static_cast<int32_t>(text.words.size());
    text.words.push_back(word);
    text.counts.push_back(static_cast<double>(count));
  }
  if (text.words.size() < 2)
    throw UserError("{} has too few words that come {} times; give more text", path, kFewestUses);
  for (const int32_t number : all) {
    if (number < 0) text.starts.push_back(text.tokens.size());
    if (number >= 0 && ranks[number] >= 0) text.tokens.push_back(ranks[number]);
  }
  return text;
}

WordText::Stream WordText::shuffled(RandomKey key) const {
  const double common = 1e-3 * static_cast<double>(tokens.size());
  Stream stream;
  const size_t lines = starts.size() - 1;
  for (size_t i = 0; i < lines; ++i) {
    const size_t line = key.permute(i, lines);
    for (size_t at = starts[line]; at < starts[line + 1]; ++at) {
      const double ratio = common / counts[tokens[at]];
      if (key.with(at).uniform() >= std::sqrt(ratio) + ratio) continue;
      stream.words.push_back(tokens[at]);
      stream.lines.push_back(static_cast<int64_t>(i));
    }
  }
  return stream;
}

}  // namespace gourmet
