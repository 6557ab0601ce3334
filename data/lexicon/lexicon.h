#pragma once

#include <absl/container/flat_hash_map.h>

#include "data/lexicon/words.h"

namespace gourmet {

/// Clean text on both sides: a word or a phrase.
struct LexiconEntry {
  std::string source;
  std::string target;
  float probability = 1;
};

/// A dictionary in one direction, to look text up in.
class Lexicon {
 public:
  /// An entry that comes again is left out.
  explicit Lexicon(std::vector<LexiconEntry> entries);

  struct Match : TextSpan {
    /// The likeliest first, and otherwise as listed.
    std::vector<const LexiconEntry*> translations;
  };
  enum class Forms {
    exact,
    /// A word that has no entry takes that of its beginning, if two letters at most are left over and three remain.
    inflected
  };
  /// From left to right, the longest that fits; see has_capitals_of for case.
  std::vector<Match> find(std::string_view text, Forms forms = Forms::exact) const;

  const std::vector<LexiconEntry>& entries() const { return entries_; }

 private:
  std::vector<const LexiconEntry*> translations(const std::string& key, std::string_view text) const;

  std::vector<LexiconEntry> entries_;
  /// By folded words, each with a space after it. The beginnings of phrases are there too.
  absl::flat_hash_map<std::string, std::vector<int32_t>> index_;
};

}  // namespace gourmet
