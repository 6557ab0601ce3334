#pragma once

#include <span>
#include <string>

#include "evaluation/tokenizer.h"

/// Corpus scores against one reference, from 0 to 100, equal to those of sacreBLEU 2 with its default settings.
/// Both sides must have the same number of lines. Bytes that are not UTF-8 count as U+FFFD.
namespace gourmet {

struct Score {
  double value;
  /// sacreBLEU's fields, with Gourmet's version.
  std::string signature;
};

using Lines = std::span<const std::string>;

Score bleu(Lines hypotheses, Lines references, Tokenizer tokenizer);

/// A `word_order` of 2 gives chrF++.
Score chrf(Lines hypotheses, Lines references, int word_order = 0);

/// Edits per 100 reference words: lower is better, and it can pass 100.
Score ter(Lines hypotheses, Lines references);

}  // namespace gourmet
