#include "data/lexicon/lexicon.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

namespace gourmet {

Lexicon::Lexicon(std::vector<LexiconEntry> entries) {
  std::ranges::stable_sort(entries, std::greater(), &LexiconEntry::probability);
  absl::flat_hash_set<std::pair<std::string_view, std::string_view>> seen;
  seen.reserve(entries.size());
  index_.reserve(entries.size());
  entries_.reserve(entries.size());
  for (const LexiconEntry& entry : entries) {
    if (!seen.emplace(entry.source, entry.target).second) continue;
    std::string key;
    for (const TextWord& word : split_words(entry.source)) index_.try_emplace(key += word.folded + ' ');
    index_[key].push_back(static_cast<int32_t>(entries_.size()));
    entries_.push_back(entry);
  }
}

std::vector<const LexiconEntry*> Lexicon::translations(const std::string& key, std::string_view text) const {
  std::vector<const LexiconEntry*> fitting;
  const auto found = index_.find(key);
  if (found == index_.end()) return fitting;
  for (const int32_t entry : found->second) {
    if (has_capitals_of(entries_[entry].source, text)) fitting.push_back(&entries_[entry]);
  }
  return fitting;
}

std::vector<Lexicon::Match> Lexicon::find(std::string_view text, Forms forms) const {
  const std::vector<TextWord> words = split_words(text);
  const auto starts_character = [](char byte) { return (byte & 0xC0) != 0x80; };
  std::vector<Match> matches;
  for (size_t first = 0, next = 1; first < words.size(); first = next++) {
    Match longest{words[first]};
    std::string key;
    for (size_t last = first; last < words.size(); ++last) {
      key += words[last].folded + ' ';
      if (!index_.contains(key)) break;
      const TextSpan place{words[first].begin, words[last].end};
      if (auto fitting = translations(key, place.of(text)); !fitting.empty()) {
        longest = {place, std::move(fitting)};
        next = last + 1;
      }
    }
    std::string stem = words[first].folded;
    for (int cut = 0; forms == Forms::inflected && longest.translations.empty() && cut < 2; ++cut) {
      if (std::ranges::count_if(stem, starts_character) <= 3) break;
      while (!starts_character(stem.back())) stem.pop_back();
      stem.pop_back();
      longest.translations = translations(stem + ' ', longest.of(text));
    }
    if (!longest.translations.empty()) matches.push_back(std::move(longest));
  }
  return matches;
}

}  // namespace gourmet
