#include "data/language_screen.h"

#include <tbb/parallel_for.h>
#include <unicode/uchar.h>
#include <unicode/uscript.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/cleaning.h"

namespace gourmet {
namespace {

constexpr int kUnitsPerNat = 16;

/// Calls `visit` with the script of each letter.
template <class Visitor>
void for_each_script(std::string_view text, const Visitor& visit) {
  for (size_t position = 0; position < text.size();) {
    const int character = next_character(text, position);
    UErrorCode status = U_ZERO_ERROR;
    if (u_isalpha(character)) visit(static_cast<uint8_t>(uscript_getScript(character, &status)));
  }
}

bool has_letter(std::string_view piece) {
  bool found = !is_utf8(piece);
  for_each_script(piece, [&](uint8_t) { found = true; });
  return found;
}

}  // namespace

LanguageScreen::LanguageScreen(const std::vector<PairInput>& pairs, const Survey& survey,
                               const Vocabulary& vocabulary) {
  std::map<std::string, std::vector<std::string_view>> samples;
  for (const PairInput& pair : pairs) {
    for (int side = 0; side < pair.sides(); ++side) {
      const auto& sentences = side == 0 ? survey.of(pair).first() : survey.of(pair).second();
      std::ranges::copy(sentences, std::back_inserter(samples[pair.languages[side]]));
    }
  }
  for (const auto& [language, sentences] : samples) languages_.push_back(language);
  const size_t count = languages_.size();
  scripts_.resize(count);
  weights_.resize(vocabulary.pieces() * count);
  tbb::parallel_for(0, static_cast<int>(count), [&](int language) {
    learn(language, samples.at(languages_[language]), vocabulary.for_text_in(languages_[language]));
  });
  for (Token piece = 0; piece < vocabulary.pieces(); ++piece) {
    const auto own = std::span(weights_).subspan(piece * count, count);
    highest_.push_back(static_cast<int16_t>(has_letter(vocabulary.spelling(piece)) ? std::ranges::max(own) : -1));
  }
}

void LanguageScreen::learn(int language, const std::vector<std::string_view>& sentences, const Vocabulary& vocabulary) {
  constexpr size_t kEnoughSentences = 4000;
  constexpr int64_t kLettersPerForeignLetter = 50;
  Tokens tokens;
  std::array<int64_t, 256> letters{};
  for (size_t i = 0; i < sentences.size(); i += 1 + sentences.size() / kEnoughSentences) {
    for_each_word(sentences[i], [&](std::string_view word) { vocabulary.encode_word(word, tokens); });
    for_each_script(sentences[i], [&](uint8_t script) { ++letters[script]; });
  }
  const int64_t all_letters = std::reduce(letters.begin(), letters.end());
  for (size_t script = 0; script < letters.size(); ++script)
    scripts_[language][script] = letters[script] * kLettersPerForeignLetter >= all_letters;
  std::ranges::sort(tokens);
  for (auto run = tokens.begin(); run != tokens.end();) {
    const auto end = std::upper_bound(run, tokens.end(), *run);
    const double share = static_cast<double>(end - run) / static_cast<double>(tokens.size());
    weights_[*run * languages_.size() + language] = static_cast<uint8_t>(kUnitsPerNat * std::log1p(1e4 * share));
    run = end;
  }
}

int LanguageScreen::index_of(const std::string& language) const {
  return static_cast<int>(std::ranges::lower_bound(languages_, language) - languages_.begin());
}

bool LanguageScreen::is_foreign(int language, std::string_view text, std::span<const Token> tokens) const {
  // Another language must lead by this much for each piece, and by this much more in all.
  constexpr int kLeadPerPiece = kUnitsPerNat * 3 / 2;
  constexpr int kLead = kUnitsPerNat * 6;
  if (has_foreign_script(language, text)) return true;
  const size_t count = languages_.size();
  int pieces = 0;
  int own = 0;
  int bound = 0;
  for (const Token token : tokens) {
    if (highest_[token] < 0) continue;
    ++pieces;
    own += weights_[token * count + language];
    bound += highest_[token];
  }
  const int needed = own + kLeadPerPiece * pieces + kLead;
  if (bound < needed) return false;
  std::vector<int> totals(count);
  for (const Token token : tokens) {
    if (highest_[token] >= 0)
      std::ranges::transform(totals, std::span(weights_).subspan(token * count), totals.begin(), std::plus());
  }
  return std::ranges::max(totals) >= needed;
}

bool LanguageScreen::has_foreign_script(int language, std::string_view text) const {
  constexpr int kFewestLetters = 20;
  int own = 0;
  int foreign = 0;
  const auto count = [&](uint8_t script) { ++(scripts_[language][script] ? own : foreign); };
  // The first few letters clear nearly every sentence.
  for_each_script(text.substr(0, 12), count);
  if (own > 0) return false;
  foreign = 0;
  for_each_script(text, count);
  return foreign >= kFewestLetters && foreign > 10 * own;
}

std::string LanguageScreen::digest() const {
  std::string parts(weights_.begin(), weights_.end());
  for (const Scripts& scripts : scripts_) parts += scripts.to_string();
  return checksum(parts);
}

}  // namespace gourmet
