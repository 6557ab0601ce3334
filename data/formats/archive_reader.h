#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "common/files.h"

struct archive;
struct gzFile_s;

namespace gourmet {

/// Told how many more bytes were read from disk.
using ReadObserver = std::function<void(int64_t)>;

/// The bytes of a file that gzip, xz, bzip2 or zstd may have compressed, or of each file in an archive.
class ArchiveReader {
 public:
  enum class Content { one_file, tar, zip };

  /// `name` is for messages.
  ArchiveReader(const fs::path& path, std::string name, Content content, ReadObserver observer);
  ArchiveReader(const ArchiveReader&) = delete;
  ArchiveReader& operator=(const ArchiveReader&) = delete;

  /// Moves on to the next regular file, and returns its path in the archive.
  std::optional<fs::path> next_file();
  /// Valid until the next call. Empty at the end of that file.
  std::string_view next_block();

 private:
  /// Negative after a failure.
  ssize_t read_through_zlib();
  [[noreturn]] void refuse() const;

  std::string name_;
  ReadObserver observer_;
  /// libarchive can read gzip too, but does not check its checksum.
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::string buffer_;
  int64_t bytes_from_disk_ = 0;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
};

}  // namespace gourmet
