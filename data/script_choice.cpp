#include "data/script_choice.h"

#include "common/log.h"
#include "data/cleaning.h"
#include "data/pair_reader.h"

namespace gourmet {
namespace {

/// Of the words that rewriting changes, in the language's first training sentences.
double share_that_comes_back(const std::vector<PairInput>& inputs, const std::string& language, Transliteration how) {
  constexpr int kEnoughWords = 5000;
  how.reversible = true;
  Transliterator there = Transliterator::forward(how);
  Transliterator back = Transliterator::backward(how);
  int changed = 0;
  int restored = 0;
  for (const PairInput& input : inputs) {
    const auto side = std::ranges::find(input.languages, language) - input.languages.begin();
    if (side == 2) continue;
    PairReader reader(input, Split::train);
    for (std::optional<LinePair> lines;
         changed < kEnoughWords && reader.lines() < kEnoughWords && (lines = reader.next());) {
      for_each_word(clean_text((*lines)[side]), [&](std::string_view word) {
        const std::string rewritten = there(word);
        changed += rewritten != word;
        restored += rewritten != word && back(rewritten) == word;
      });
    }
  }
  if (changed == 0) {
    throw UserError(
        "--transliterate: {} changes nothing in the training text of '{}'; name its script too, as in {}=Cyrl-Latn",
        how.scripts, language, language);
  }
  return static_cast<double>(restored) / changed;
}

bool is_reversible(const std::vector<PairInput>& inputs, const std::string& language, const Transliteration& how) {
  constexpr double kLeastShare = 0.95;
  const double share = share_that_comes_back(inputs, language, how);
  log::info("{}, {}: {:.1f}% of the words come back as they were, so translations into it {}", language, how.scripts,
            100 * share, share >= kLeastShare ? "get its usual script" : "keep the new script");
  return share >= kLeastShare;
}

}  // namespace

std::map<std::string, Transliteration> assign_transliterations(std::vector<PairInput>& inputs,
                                                               const PrepareOptions& options,
                                                               const std::optional<Vocabulary>& given) {
  std::map<std::string, Transliteration> chosen;
  for (const PairInput& input : inputs) {
    for (int side = 0; side < input.sides(); ++side)
      chosen[input.languages[side]] = given ? given->transliteration(input.languages[side]) : Transliteration();
  }
  const auto of = [&](const std::string& language) -> Transliteration& {
    if (!chosen.contains(language))
      throw UserError("the inputs have no text in '{}' to rewrite; check the language's code", language);
    return chosen[language];
  };
  for (const auto& [language, script] : options.scripts) of(language).scripts = script_change(language, script);
  for (const std::string& language : options.strip_diacritics) of(language).strips_diacritics = true;
  for (auto& [language, how] : chosen) {
    if (!given || !given->find_language(language)) {
      how.reversible = !how.scripts.empty() && is_reversible(inputs, language, how);
    } else if (how != given->transliteration(language)) {
      throw UserError("the vocabulary has '{}' written in another way; leave that as it is, or learn a new vocabulary",
                      language);
    }
  }
  for (PairInput& input : inputs) {
    for (int side = 0; side < input.sides(); ++side) input.transliterations[side] = chosen[input.languages[side]];
  }
  return chosen;
}

}  // namespace gourmet
