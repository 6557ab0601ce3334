#pragma once

#include <array>
#include <map>
#include <span>

#include "data/formats/line_reader.h"
#include "data/input_options.h"

namespace gourmet {

/// In a converted file, stands for a record that was invalid and has been reported. It is no UTF-8.
inline constexpr std::string_view kInvalidRecord = "\xFE";

/// Takes a file's records, each one sentence in several languages, and writes two line-aligned files for each pair.
class PairWriter {
 public:
  /// One sentence of a record.
  struct Cell {
    std::string_view language;
    std::string_view text;
  };

  /// Writes FIRST.SECOND.FIRST and FIRST.SECOND.SECOND into the folder.
  PairWriter(fs::path folder, const InputOptions& options) : folder_(std::move(folder)), options_(options) {}

  /// `line` is for messages. If a language repeats, its first sentence counts.
  void add(std::span<const Cell> cells, int64_t line);
  /// Counts as one of the languages of the record before.
  void add_invalid();
  /// Returns the warnings.
  std::vector<std::string> finish(const std::string& file, int64_t lines);

 private:
  using Texts = std::array<std::string, 2>;
  struct Route {
    std::array<size_t, 2> cells;
    Texts* unwritten;
  };

  void find_routes(std::span<const Cell> cells);
  void flush();

  fs::path folder_;
  const InputOptions& options_;
  std::map<std::array<std::string, 2>, Texts> unwritten_;
  size_t unwritten_bytes_ = 0;
  /// Of the last record.
  std::vector<std::string> languages_;
  std::vector<Route> routes_;
  InvalidLines not_utf8_ = InvalidLines::not_utf8();
};

}  // namespace gourmet
