#include "worker/aids/piece_lexicon.h"

#include "data/text_coder.h"

namespace gourmet {
namespace {

std::vector<LexiconEntry> rewritten(std::vector<LexiconEntry> entries, const Vocabulary& vocabulary,
                                    const std::string& from, const std::string& to) {
  TextCoder sources(vocabulary, from);
  TextCoder targets(vocabulary, to);
  for (LexiconEntry& entry : entries)
    entry = {sources.rewrite(entry.source), targets.rewrite(entry.target), entry.probability};
  std::erase_if(entries, [](const LexiconEntry& entry) { return entry.source.empty() || entry.target.empty(); });
  return entries;
}

}  // namespace

SpeltPieces::SpeltPieces(std::span<const Token> tokens, const Vocabulary& vocabulary) {
  for (const Token token : tokens) starts_.push_back((text_ += vocabulary.spelling(token)).size());
}

SpeltPieces::Range SpeltPieces::pieces_of(TextSpan span) const {
  if (span.begin > 0 && text_[span.begin - 1] == ' ') --span.begin;
  const auto first = std::ranges::upper_bound(starts_, span.begin) - 1;
  const auto last = std::ranges::lower_bound(starts_, span.end);
  return {static_cast<int>(first - starts_.begin()), static_cast<int>(last - starts_.begin()),
          *first == span.begin && *last == span.end};
}

PieceLexicon::PieceLexicon(std::vector<LexiconEntry> entries, const Transformer& model, const std::string& from,
                           const std::string& to)
    : model_(model),
      target_(model.vocabulary().language(to)),
      for_targets_(model.vocabulary().for_text_in(to)),
      lexicon_(rewritten(std::move(entries), model.vocabulary(), from, to)) {}

std::vector<PieceLexicon::Match> PieceLexicon::find(const Tokens& source, Lexicon::Forms forms) const {
  const SpeltPieces spelt(source, model_.vocabulary());
  std::vector<Match> matches;
  for (Lexicon::Match& match : lexicon_.find(spelt.text(), forms)) {
    SpeltPieces::Range range = spelt.pieces_of(match);
    if (!matches.empty()) range.begin = std::max(range.begin, matches.back().end);
    matches.push_back({range, std::move(match.translations)});
  }
  return matches;
}

Tokens PieceLexicon::spell(const std::string& translation) const {
  Tokens pieces =
      starts_unspaced(translation) ? for_targets_.encode_joined(translation) : for_targets_.encode(translation);
  // An imported vocabulary may normalise text away.
  if (pieces.empty()) pieces.push_back(for_targets_.unknown());
  return model_.output().spell(std::move(pieces), target_);
}

const Tokens& PieceLexicon::translation_pieces(const LexiconEntry& entry) {
  const auto [place, is_new] = spelt_.try_emplace(&entry);
  if (is_new) place->second = spell(entry.target);
  return place->second;
}

}  // namespace gourmet
