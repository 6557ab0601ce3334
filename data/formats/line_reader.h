#pragma once

#include <vector>

#include "data/formats/text_stream.h"

namespace gourmet {

inline constexpr size_t kMaxLineBytes = 1 << 16;
/// Of a table's row or a line of JSON, with all its languages.
inline constexpr size_t kMaxRecordBytes = 1 << 22;

/// The lines of a file, in bounded memory. Only LF ends a line.
class LineReader {
 public:
  explicit LineReader(const TextFile& file, ReadObserver observer = {}, size_t longest = kMaxLineBytes);

  /// Valid until the next call. A line of more than `longest` bytes may be cut, but is still longer than that.
  std::optional<std::string_view> next();

  const std::string& name() const { return name_; }
  /// How many lines `next` has given.
  int64_t lines() const { return lines_; }

 private:
  std::string name_;
  size_t longest_;
  TextStream stream_;
  std::string_view unread_;
  /// A line that spans blocks.
  std::string joined_;
  int64_t lines_ = 0;
};

/// The invalid lines of one kind in a file. A few are noise; many mean that the file is not what it was taken for.
class InvalidLines {
 public:
  /// As in "FILE is not UTF-8 in 3 of its 9 lines; CURE".
  InvalidLines(std::string fault, std::string cure) : fault_(std::move(fault)), cure_(std::move(cure)) {}
  static InvalidLines not_utf8();

  void add(int64_t line);
  /// Adds a warning for a few, and throws a UserError for many.
  void judge(const std::string& file, int64_t lines, std::vector<std::string>& warnings) const;

 private:
  std::string fault_;
  std::string cure_;
  int64_t count_ = 0;
  std::vector<int64_t> first_;
};

}  // namespace gourmet
