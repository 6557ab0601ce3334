#include "worker/aids/annotation.h"

namespace gourmet {
namespace {

struct Mark {
  SpeltPieces::Range place;
  const Tokens* translation;
};

/// The marks are in order. A source that would become too long stays as it is.
void insert_marks(Source& source, std::span<const Mark> marks, const ModelConfig& model) {
  Tokens tokens;
  std::vector<TermRole> roles;
  const auto add = [&](std::span<const Token> pieces, TermRole role) {
    tokens.insert(tokens.end(), pieces.begin(), pieces.end());
    roles.resize(tokens.size(), role);
  };
  const std::span<const Token> old = source.tokens;
  int next = 0;
  for (const auto& [place, translation] : marks) {
    add(old.subspan(next, place.begin - next), TermRole::none);
    // A piece that has more than the term cannot go.
    if (model.terms() == ModelConfig::TERMS_APPEND || !place.exact)
      add(old.subspan(place.begin, place.end - place.begin), TermRole::term);
    add(*translation, TermRole::translation);
    next = place.end;
  }
  add(old.subspan(next), TermRole::none);
  if (tokens.size() > kMostPositions) return;
  source.tokens = std::move(tokens);
  source.roles = std::move(roles);
}

}  // namespace

// Where a dictionary gives no probabilities, a translation of few pieces is likely to be a common word.
void add_suggestions(Source& source, PieceLexicon& lexicon) {
  constexpr size_t kMostForAWord = 8;
  constexpr size_t kMostForASentence = 512;
  std::vector<PieceLexicon::Match> matches = lexicon.find(source.tokens, Lexicon::Forms::inflected);
  const size_t most = std::clamp<size_t>(kMostForASentence / (matches.size() + 1), 1, kMostForAWord);
  for (PieceLexicon::Match& match : matches) {
    std::vector<const LexiconEntry*>& entries = match.translations;
    std::ranges::stable_sort(entries, {}, [&](const LexiconEntry* entry) {
      return std::pair(-entry->probability, lexicon.translation_pieces(*entry).size());
    });
    entries.resize(std::min(entries.size(), most));
    float total = 0;
    for (const LexiconEntry* entry : entries) total += entry->probability;
    for (const LexiconEntry* entry : entries) {
      source.suggestions.push_back({std::min(match.begin, match.end - 1), match.end, lexicon.translation_pieces(*entry),
                                    entry->probability / total});
    }
  }
}

void require_terms(Source& source, PieceLexicon& terms) {
  for (const PieceLexicon::Match& match : terms.find(source.tokens)) {
    RequiredTerm& spellings = source.required.emplace_back();
    for (const LexiconEntry* entry : match.translations) {
      spellings.push_back(terms.translation_pieces(*entry));
      // What starts the source may well start its translation.
      const std::string capital = capitalized(entry->target);
      if (match.begin == 0 && capital != entry->target) spellings.push_back(terms.spell(capital));
    }
  }
}

void mark_terms(Source& source, PieceLexicon& terms) {
  std::vector<Mark> marks;
  for (const PieceLexicon::Match& match : terms.find(source.tokens))
    marks.push_back({match, &terms.translation_pieces(*match.translations[0])});
  insert_marks(source, marks, terms.model().config());
}

void mark_terms(Example& example, PieceLexicon& lexicon, double share, double swap, RandomKey key) {
  const SpeltPieces target(example.target, lexicon.model().vocabulary());
  const std::vector<TextWord> words = split_words(target.text());
  std::vector<bool> taken(example.target.size());
  std::vector<Mark> marks;
  std::vector<Mark> swaps;
  for (const PieceLexicon::Match& match : lexicon.find(example.source.tokens)) {
    const RandomKey own = key.with(match.end);
    if (own.uniform() >= share) continue;
    for (const LexiconEntry* entry : match.translations) {
      const std::optional<TextSpan> found = find_phrase(entry->target, target.text(), words);
      if (!found) continue;
      const SpeltPieces::Range place = target.pieces_of(*found);
      if (std::count(taken.begin() + place.begin, taken.begin() + place.end, true) > 0) continue;
      std::fill(taken.begin() + place.begin, taken.begin() + place.end, true);
      const bool swapped = place.exact && own.with("swap").uniform() < swap;
      if (swapped) entry = &lexicon.entries()[own.with("entry").below(lexicon.entries().size())];
      marks.push_back({match, &lexicon.translation_pieces(*entry)});
      if (swapped) swaps.push_back({place, marks.back().translation});
      break;
    }
  }
  insert_marks(example.source, marks, lexicon.model().config());
  if (example.source.roles.empty()) return;
  std::ranges::sort(swaps, std::greater(), [](const Mark& mark) { return mark.place.begin; });
  Tokens& tokens = example.target;
  for (const auto& [place, translation] : swaps) {
    tokens.insert(tokens.erase(tokens.begin() + place.begin, tokens.begin() + place.end), translation->begin(),
                  translation->end());
  }
}

Example entry_example(const PieceLexicon& lexicon, const Source& like, RandomKey key) {
  const LexiconEntry& entry = lexicon.entries()[key.with("entry").below(lexicon.entries().size())];
  return {{lexicon.model().vocabulary().encode(entry.source), like.target_language, key.bits(), like.language},
          lexicon.spell(entry.target)};
}

TermCount count_terms(const Tokens& source, const Tokens& translation, const PieceLexicon& terms) {
  const std::string text = terms.model().vocabulary().decode(translation);
  const std::vector<TextWord> words = split_words(text);
  TermCount count;
  for (const PieceLexicon::Match& match : terms.find(source)) {
    ++count.terms;
    count.used += std::ranges::any_of(match.translations, [&](const LexiconEntry* entry) {
      return find_phrase(entry->target, text, words).has_value();
    });
  }
  return count;
}

}  // namespace gourmet
