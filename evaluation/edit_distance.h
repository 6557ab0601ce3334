#pragma once

#include <vector>

#include "evaluation/text.h"

namespace gourmet::evaluation {

/// A cheapest way to turn the hypothesis into the reference.
struct Alignment {
  std::vector<bool> hypothesis_wrong;
  std::vector<bool> reference_wrong;
  /// For each prefix of the reference, by its length: how many hypothesis words the path has used when it gets there.
  std::vector<int> hypothesis_used;
};

/// Levenshtein distance over the paths that stay within TER's beam round the diagonal. Cell (i, j) stands for the
/// first i words of the hypothesis and the first j of the reference. It keeps the cost from the start to each cell and
/// from each cell to the end, so trying a change to k words takes k rows, however long the sentence is.
class BeamEditDistance {
 public:
  /// The pair must outlive this object, and neither side may be empty.
  explicit BeamEditDistance(const SentencePair& pair);

  int distance() const;
  /// The distance if `words` overwrote the hypothesis from position `start`.
  int distance_with(int start, TextView words) const;
  Alignment align() const;

 private:
  /// The cells [begin, end) of a row, and where a table stores the first.
  struct Row {
    int begin;
    int end;
    size_t offset;
  };

  int at(const std::vector<int>& table, int i, int j) const;
  /// Costs from the start for row `i`, from those of the row above and the hypothesis word between the two.
  void advance(int i, char32_t word, const int* above, int* costs) const;
  void fill_costs_to_end();

  TextView hypothesis_;
  TextView reference_;
  std::vector<Row> rows_;
  std::vector<int> from_start_;
  std::vector<int> to_end_;
};

}  // namespace gourmet::evaluation
