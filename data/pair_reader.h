#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "data/formats/line_reader.h"
#include "data/inputs.h"
#include "data/report.h"

namespace gourmet {

/// Two lines, not yet cleaned. Monolingual text has no second.
using LinePair = std::array<std::string_view, 2>;

/// The usable line pairs of some file pairs, one file pair after another: UTF-8, not blank and within kMaxLineBytes.
/// Throws a UserError for a file in another encoding, and for two files of unequal length.
class PairReader {
 public:
  PairReader(const PairInput& input, Split split, ReadObserver observer = {});
  ~PairReader();

  /// Valid until the next call.
  std::optional<LinePair> next();

  /// The lines so far, usable or not.
  int64_t lines() const { return lines_; }
  /// Blank lines at the end of the files are not pairs, and are not counted.
  const Dropped& dropped() const { return dropped_; }
  /// One for each file with lines that are not UTF-8.
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  class Side;

  bool open_next_files();
  void finish_files(const std::array<std::optional<std::string_view>, 2>& last_lines);
  /// Counts the pair if it is not.
  bool is_usable(const LinePair& lines);

  const PairInput& input_;
  const std::vector<FilePair>& files_;
  int side_count_;
  ReadObserver observer_;
  size_t files_opened_ = 0;
  std::array<std::unique_ptr<Side>, 2> sides_;
  int64_t lines_ = 0;
  int64_t blank_run_ = 0;
  Dropped dropped_;
  std::vector<std::string> warnings_;
};

}  // namespace gourmet
