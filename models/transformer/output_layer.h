#pragma once

#include "models/kernels/rows.h"
#include "models/parameters.h"

namespace gourmet {

/// The classes of a softmax: rows of the target embedding, either every piece or those of one language.
class OutputClasses {
 public:
  OutputClasses(const Parameter& table, std::span<const Token> pieces, int all_pieces);

  Token token(int index) const { return pieces_.empty() ? index : pieces_[index]; }
  int index_of(Token token) const;
  /// Where to add the gradient of `weights`; `commit_gradient` then passes it on to the table.
  Tensor gradient_buffer() const;
  void commit_gradient(const Tensor& buffer) const;

  /// [classes, width]. One language's rows are a copy, which later updates do not reach.
  Matrix weights;

 private:
  const Parameter* table_;
  /// Empty for every piece.
  std::span<const Token> pieces_;
  Tensor indices_;
};

/// Decides which pieces each target language may be written with.
class OutputLayer {
 public:
  OutputLayer(const Parameter& table, const Vocabulary& vocabulary, bool per_language)
      : table_(table), vocabulary_(vocabulary), per_language_(per_language) {}

  /// The same text, in pieces that the language's softmax has.
  Tokens spell(Tokens tokens, Language language) const;
  /// Runs of rows that share their classes.
  std::vector<LanguageSegment> segments(const Rows& rows) const;
  /// For the language of one of those segments.
  OutputClasses classes(Language language) const;

 private:
  const Parameter& table_;
  const Vocabulary& vocabulary_;
  bool per_language_;
};

}  // namespace gourmet
