#pragma once

#include "data/lexicon/lexicon.h"
#include "models/transformer/transformer.h"

namespace gourmet {

/// Pieces as text, to find words in wherever the pieces happen to part.
class SpeltPieces {
 public:
  SpeltPieces(std::span<const Token> tokens, const Vocabulary& vocabulary);

  const std::string& text() const { return text_; }

  struct Range {
    int begin;
    int end;
    /// Whether they have nothing but the text asked for, and a space before it.
    bool exact;
  };
  /// The pieces that have some of it.
  Range pieces_of(TextSpan span) const;

 private:
  std::string text_;
  /// Of each piece in the text, and the text's end.
  std::vector<size_t> starts_{0};
};

/// A lexicon for one direction of a model, with its text as the model has seen those languages written. For one thread.
class PieceLexicon {
 public:
  PieceLexicon(std::vector<LexiconEntry> entries, const Transformer& model, const std::string& from,
               const std::string& to);

  struct Match : SpeltPieces::Range {
    std::vector<const LexiconEntry*> translations;
  };
  /// In order. No two share a piece, so one that lies within the last piece of another has none.
  std::vector<Match> find(const Tokens& source, Lexicon::Forms forms = Lexicon::Forms::exact) const;

  const Transformer& model() const { return model_; }
  const std::vector<LexiconEntry>& entries() const { return lexicon_.entries(); }
  /// As the model's decoder would write it within a sentence.
  Tokens spell(const std::string& translation) const;
  const Tokens& translation_pieces(const LexiconEntry& entry);

 private:
  const Transformer& model_;
  Language target_;
  Vocabulary for_targets_;
  Lexicon lexicon_;
  std::unordered_map<const LexiconEntry*, Tokens> spelt_;
};

}  // namespace gourmet
