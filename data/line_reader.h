#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "common/files.h"

struct gzFile_s;

namespace gourmet {

inline constexpr size_t kMaxLineBytes = 1 << 16;

/// Told how many more bytes were read from disk.
using ReadObserver = std::function<void(int64_t)>;

/// The lines of a file, gzipped or not, in bounded memory. Only LF ends a line.
class LineReader {
 public:
  LineReader(fs::path path, ReadObserver observer);

  /// Valid until the next call. A line of more than kMaxLineBytes may lack its middle, but is still longer than that.
  std::optional<std::string_view> next();

  const fs::path& path() const { return path_; }
  /// How many lines `next` has given.
  int64_t lines() const { return lines_; }

 private:
  /// Moves the unread bytes to the front and reads more behind them. False at the end of the file.
  bool refill();
  void check_opening() const;

  fs::path path_;
  ReadObserver observer_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::string buffer_;
  std::string_view unread_;
  int64_t lines_ = 0;
  int64_t bytes_from_disk_ = 0;
};

}  // namespace gourmet
