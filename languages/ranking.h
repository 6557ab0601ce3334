#pragma once

#include <map>

#include "languages/named_vectors.h"

namespace gourmet {

struct RankedLanguage {
  std::string code;
  double similarity;
  /// Sentence pairs, if they are known.
  int64_t size = 0;
};

/// The languages to transfer from, by their cosine to `code`. It stops at `most`, or once their `sizes` add up to
/// `budget`. If sizes are given, a language without one is passed over.
std::vector<RankedLanguage> rank_languages(const NamedVectors& vectors, const std::string& code,
                                           const std::map<std::string, int64_t>& sizes, int64_t most, int64_t budget);

}  // namespace gourmet
