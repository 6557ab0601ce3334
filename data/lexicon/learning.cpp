#include "data/lexicon/learning.h"

#include <algorithm>

#include "data/aligner.h"
#include "data/text_coder.h"

namespace gourmet {
namespace {

/// One side's sentences as numbered words.
class WordSide {
 public:
  void add(const std::string& text) {
    Tokens sentence;
    for (const TextWord& word : split_words(text)) {
      const auto [entry, is_new] = numbers_.try_emplace(word.folded, spellings_.size());
      if (is_new) spellings_.emplace_back();
      // A capital at the start of a sentence says nothing.
      spellings_[entry->second][sentence.empty() ? word.folded : std::string(word.of(text))] +=
          sentence.empty() ? 0 : 1;
      sentence.push_back(entry->second);
    }
    sentences.add(sentence);
  }

  size_t words() const { return spellings_.size(); }
  const std::string& commonest_spelling(Token word) const {
    return std::ranges::max_element(spellings_[word], {}, [](const auto& entry) { return entry.second; })->first;
  }

  Sentences sentences;

 private:
  absl::flat_hash_map<std::string, Token> numbers_;
  std::vector<std::map<std::string, int>> spellings_;
};

}  // namespace

std::vector<LexiconEntry> learn_lexicon(const Direction& pairs, const Vocabulary& vocabulary, int fewest_links) {
  constexpr int64_t kMostPairs = 1'000'000;
  WordSide from;
  WordSide to;
  TextCoders texts(vocabulary);
  for (int64_t i = 0, count = std::min(pairs.size(), kMostPairs); i < count; ++i) {
    const std::string source = texts.decode(pairs.source_tokens(i * pairs.size() / count), pairs.source());
    const std::string target = texts.decode(pairs.target_tokens(i * pairs.size() / count), pairs.target());
    if (source.empty() || target.empty()) continue;
    from.add(source);
    to.add(target);
  }
  const std::vector<Link> forward = align(from.sentences, to.sentences);
  const std::vector<Link> backward = align(to.sentences, from.sentences);
  std::vector<std::map<Token, int>> links(from.words());
  std::vector<int> totals(from.words());
  for (size_t s = 0; s < to.sentences.size(); ++s) {
    for (int j = 0; j < std::ssize(to.sentences[s]); ++j) {
      const int i = forward[to.sentences.start(s) + j].source;
      if (i < 0 || backward[from.sentences.start(s) + i].source != j) continue;
      ++links[from.sentences[s][i]][to.sentences[s][j]];
      ++totals[from.sentences[s][i]];
    }
  }
  std::vector<std::tuple<int, Token, int, Token>> kept;
  for (Token source = 0; source < std::ssize(links); ++source) {
    for (const auto& [target, count] : links[source]) {
      if (count >= fewest_links && 10 * count >= totals[source])
        kept.emplace_back(totals[source], source, count, target);
    }
  }
  std::ranges::sort(kept, std::greater());
  std::vector<LexiconEntry> entries;
  for (const auto& [total, source, count, target] : kept) {
    LexiconEntry entry{from.commonest_spelling(source), to.commonest_spelling(target),
                       static_cast<float>(count) / static_cast<float>(total)};
    if (has_letters_or_digits(entry.source) && has_letters_or_digits(entry.target)) entries.push_back(std::move(entry));
  }
  return entries;
}

}  // namespace gourmet
