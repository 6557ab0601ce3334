#pragma once

#include "data/text_coder.h"
#include "worker/aids/aids.h"

namespace gourmet {

struct ScoredText {
  std::string text;
  /// Sums over the parts of the line.
  double score = 0;
  double log_probability = 0;
};

/// Text in, text out: an answer for each line, blank for blank.
class TextTranslator {
 public:
  /// A line of more than `split_above` pieces is translated sentence by sentence, unless it has a second source.
  /// `source` may be empty for a model that need not know it.
  TextTranslator(const Transformer& model, const std::string& source, const std::string& target,
                 const TranslateOptions& options, int split_above, Aids& aids)
      : vocabulary_(model.vocabulary()),
        aids_(aids),
        way_(source, target),
        source_(vocabulary_.find_language(source).value_or(0)),
        target_(vocabulary_.language(target)),
        source_text_(vocabulary_, source),
        target_text_(vocabulary_, target),
        split_above_(model.config().second_source() ? kMostPositions : split_above),
        n_best_(options.search.n_best),
        translator_(model, aids.added_to(options)) {}

  /// For each line its n best translations, or fewer if some are the same text. Throws a UserError, with the line's
  /// number among all those given so far, if one is not UTF-8.
  std::vector<std::vector<ScoredText>> translate(std::span<const std::string> lines);

  struct Counts {
    int64_t lines = 0;
    int64_t source_tokens = 0;
    int64_t target_tokens = 0;
  };
  const Counts& counts() const { return counts_; }

 private:
  std::vector<ScoredText> join(std::span<const Translation> parts);

  const Vocabulary& vocabulary_;
  Aids& aids_;
  Aids::Way way_;
  Language source_;
  Language target_;
  TextCoder source_text_;
  TextCoder target_text_;
  int split_above_;
  size_t n_best_;
  Translator translator_;
  Counts counts_;
};

}  // namespace gourmet
