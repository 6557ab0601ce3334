#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "data/split.h"

namespace gourmet {

/// Sentence pairs that were left out, by cause.
struct Dropped {
  int64_t empty = 0;
  int64_t too_long = 0;
  int64_t invalid = 0;

  Dropped& operator+=(const Dropped& other);
};

struct SplitReport {
  int64_t kept = 0;
  Dropped dropped;
  /// On each side of the pairs kept.
  std::array<int64_t, 2> tokens{};
};

struct PairReport {
  std::array<std::string, 2> languages;
  PerSplit<SplitReport> splits;
};

struct PrepareReport {
  std::vector<PairReport> pairs;
  int pieces = 0;
  int languages = 0;
};

/// A table with a row for each pair, and a line that sums up.
std::string format_report(const PrepareReport& report);

}  // namespace gourmet
