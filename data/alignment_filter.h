#pragma once

#include <array>

#include "data/aligner.h"

namespace gourmet {

/// Finds the sentence pairs of one language pair that align worst. It holds a bounded part of them at a time, and
/// learns from each part alone.
class AlignmentFilter {
 public:
  enum class Score {
    /// How much likelier each side's pieces are, given the other side, than by chance.
    likelihood,
    /// The mean distance between the positions of linked pieces (Serianni and Whitenack 2021).
    distance,
  };
  struct Options {
    /// Of the pairs, to drop.
    double share = 0;
    Score score = Score::likelihood;
  };

  /// There are `most_pairs` at most.
  AlignmentFilter(Options options, int64_t most_pairs) : options_(options), most_pairs_(most_pairs) {}

  void add(const std::array<std::span<const Token>, 2>& sides);
  /// For each pair, in the order added: whether it is among the worst.
  std::vector<bool> finish();

 private:
  void score_part();

  Options options_;
  int64_t most_pairs_;
  std::array<Sentences, 2> part_;
  /// Higher is better.
  std::vector<float> scores_;
};

}  // namespace gourmet
