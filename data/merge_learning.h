#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace gourmet {

/// A stretch of text that pieces may span, as indices into a list of pieces.
struct Segment {
  std::vector<int32_t> pieces;
  int64_t count;
};

/// Byte-pair encoding (Sennrich et al. 2016): joins the commonest two neighbours into a new piece, until there are
/// `size` pieces or nothing is left to join. Returns the given pieces and then the new ones, in the order learnt.
/// None of those is `barred`.
///
/// SentencePiece's own trainer settles ties by the order of a hash table, so the same text gives different vocabularies
/// from run to run, and it rescans all pairs as it goes. Here ties go to the older pieces, and a merge visits only the
/// segments that have it.
std::vector<std::string> learn_merges(std::vector<std::string> pieces, std::vector<Segment> segments, size_t size,
                                      const std::function<bool(const std::string&)>& barred = {});

}  // namespace gourmet
