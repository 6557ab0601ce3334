#pragma once

#include "models/kernels/arithmetic/classes.h"
#include "models/kernels/rows.h"
#include "models/parameters.h"

namespace gourmet {

/// Decides which pieces each target language may be written with. These are the classes of its softmax.
class OutputLayer {
 public:
  /// Only one softmax for all can have a bias.
  OutputLayer(const Parameter& table, const Vocabulary& vocabulary, bool per_language, at::Device device,
              const Parameter* bias = nullptr);

  /// The same text, in pieces that the language's softmax has.
  Tokens spell(Tokens tokens, Language language) const;
  /// Runs of rows that share their classes.
  std::vector<LanguageSegment> segments(const Rows& rows) const;

  const Parameter* bias() const { return bias_; }
  bool per_language() const { return per_language_; }
  int classes(Language language) const;
  int most_classes() const { return most_classes_; }
  Token token(Language language, int index) const;
  int index_of(Language language, Token token) const;

 private:
  friend class ClassStack;

  const Parameter& table_;
  const Parameter* bias_;
  const Vocabulary& vocabulary_;
  bool per_language_;
  int most_classes_;
  /// [pieces / 32, languages]
  std::vector<kernels::PieceSet> sets_;
  Tensor sets_on_device_;
  /// Every language's pieces, each list padded with -1 to a multiple of 8; and where each starts.
  Tensor lists_;
  std::vector<int32_t> list_starts_;
};

}  // namespace gourmet
