#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "data/split.h"

namespace gourmet {

/// Why a sentence pair is left out. From `overlap` on, that happens to training pairs only, and can be turned off;
/// `misaligned` must be asked for.
enum class Cause { empty, too_long, invalid, overlap, copy, ratio, language, duplicate, misaligned };

/// As the report and `--keep` have them.
inline constexpr std::array<std::string_view, 9> kCauseNames{"empty", "too long", "invalid",   "overlap",   "copy",
                                                             "ratio", "language", "duplicate", "misaligned"};

struct Dropped {
  static constexpr size_t kExamples = 3;

  /// By cause.
  std::array<int64_t, kCauseNames.size()> counts{};
  std::array<std::vector<std::string>, kCauseNames.size()> examples;

  int64_t operator[](Cause cause) const { return counts.at(static_cast<size_t>(cause)); }
  void add(Cause cause, int64_t count = 1) { counts.at(static_cast<size_t>(cause)) += count; }
  /// Keeps the first few. The sentences are clean.
  void add(Cause cause, const std::array<std::string_view, 2>& sentences);
  Dropped& operator+=(const Dropped& other);
};

struct SplitReport {
  int64_t kept = 0;
  Dropped dropped;
  /// On each side of the pairs kept.
  std::array<int64_t, 2> tokens{};
};

struct PairReport {
  /// Monolingual text has no second.
  std::array<std::string, 2> languages;
  PerSplit<SplitReport> splits;
};

struct PrepareReport {
  std::vector<PairReport> pairs;
  int pieces = 0;
  int languages = 0;
};

/// Examples of what was dropped, then a table with a row for each pair, and a line that sums up.
std::string format_report(const PrepareReport& report);

}  // namespace gourmet
