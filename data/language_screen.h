#pragma once

#include <bitset>

#include "data/survey.h"
#include "data/vocabulary.h"

namespace gourmet {

/// Finds sentences that are plainly not in their file's language: they are in a script that it hardly uses, or their
/// pieces are far commoner in another language of the corpus. It learns both from the survey, and so needs no list of
/// languages. Close relatives pass for each other, which is the safe side.
class LanguageScreen {
 public:
  LanguageScreen(const std::vector<PairInput>& pairs, const Survey& survey, const Vocabulary& vocabulary);

  int index_of(const std::string& language) const;
  /// For clean text and its pieces.
  bool is_foreign(int language, std::string_view text, std::span<const Token> tokens) const;
  /// Changes whenever a verdict could.
  std::string digest() const;

 private:
  using Scripts = std::bitset<256>;

  void learn(int language, const std::vector<std::string_view>& sentences, const Vocabulary& vocabulary);
  bool has_foreign_script(int language, std::string_view text) const;

  std::vector<std::string> languages_;
  /// [languages]
  std::vector<Scripts> scripts_;
  /// [pieces, languages]: 16 log(1 + 10,000 p), for the piece's share p of the language's tokens.
  std::vector<uint8_t> weights_;
  /// [pieces]: the highest of those, or -1 for a piece with no letter.
  std::vector<int16_t> highest_;
};

}  // namespace gourmet
