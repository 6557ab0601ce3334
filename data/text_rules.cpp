#include "data/text_rules.h"

#include <xxhash.h>

#include <algorithm>
#include <cmath>

#include "data/language_codes.h"

namespace gourmet {

uint64_t sentence_key(std::string_view language, std::string_view sentence) {
  return XXH3_64bits_withSeed(sentence.data(), sentence.size(), XXH3_64bits(language.data(), language.size()));
}

TextRules::TextRules(const PairInput& input, const preparing::PairSurvey& survey)
    : copies_are_faults_(base_language(input.languages[0]) != base_language(input.languages[1])) {
  std::vector<double> ratios;
  ratios.reserve(survey.second_size());
  for (int i = 0; i < survey.second_size(); ++i) {
    ratios.push_back(static_cast<double>(survey.second(i).size()) / static_cast<double>(survey.first(i).size()));
  }
  if (ratios.empty()) return;
  const auto middle = ratios.begin() + std::ssize(ratios) / 2;
  std::ranges::nth_element(ratios, middle);
  first_scale_ = std::sqrt(*middle);
}

bool TextRules::is_copy(const LinePair& sentences) const {
  // Names, numbers and "OK" are shorter.
  constexpr size_t kShortestCopy = 25;
  return copies_are_faults_ && sentences[0].size() >= kShortestCopy && sentences[0] == sentences[1];
}

// In bytes, which need no notion of a word, and which make a Chinese character weigh about what it says.
bool TextRules::has_odd_ratio(const LinePair& sentences) const {
  constexpr double kMostRatio = 3;
  constexpr double kSlackBytes = 15;
  const double first = static_cast<double>(sentences[0].size()) * first_scale_ + kSlackBytes;
  const double second = static_cast<double>(sentences[1].size()) / first_scale_ + kSlackBytes;
  return !sentences[1].empty() && std::max(first, second) > kMostRatio * std::min(first, second);
}

}  // namespace gourmet
