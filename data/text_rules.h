#pragma once

#include <optional>

#include "data/pair_reader.h"
#include "data/preparing.pb.h"

namespace gourmet {

/// Tells clean sentences apart, in 64 bits.
uint64_t sentence_key(std::string_view language, std::string_view sentence);

/// Finds pairs whose sides cannot be translations of each other, from their text alone.
class TextRules {
 public:
  TextRules(const PairInput& input, const preparing::PairSurvey& survey);

  /// Both take clean sentences.
  bool is_copy(const LinePair& sentences) const;
  bool has_odd_ratio(const LinePair& sentences) const;

 private:
  /// Between two variants of a language, most sentences stay as they are.
  bool copies_are_faults_;
  /// What makes the sides equally long in the median pair.
  double first_scale_ = 1;
};

}  // namespace gourmet
