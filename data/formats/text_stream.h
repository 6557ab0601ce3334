#pragma once

#include "data/formats/archive_reader.h"
#include "data/formats/transcoder.h"

namespace gourmet {

struct TextFile {
  fs::path path;
  /// As the user knows it: `path` may be an unpacked or converted copy.
  std::string name = path.string();
  /// Empty for UTF-8.
  std::string encoding;
};

/// A file's text as UTF-8, however it is compressed and encoded.
class TextStream {
 public:
  explicit TextStream(const TextFile& file, ReadObserver observer = {});

  /// Valid until the next call. Empty at the end.
  std::string_view next();
  bool converts() const { return transcoder_.converts(); }

 private:
  ArchiveReader reader_;
  /// Read, and not yet converted.
  std::string_view opening_;
  Transcoder transcoder_;
  bool ended_;
};

}  // namespace gourmet
