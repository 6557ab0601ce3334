#pragma once

#include "data/file_names.h"
#include "data/formats/readers.h"

namespace gourmet {

/// Text is read several times, and two files side by side. So an archive is unpacked once, and a table is converted to
/// line-aligned files once. The copies are named by their content, and serve a later attempt too.
class TextCopies {
 public:
  /// Only one process may write; the others come after it.
  TextCopies(fs::path folder, const InputOptions& options, bool may_write)
      : folder_(std::move(folder)), options_(options), may_write_(may_write) {}

  /// A folder with the archive's files that are named like text.
  fs::path unpacked(const TextFile& archive, Format format) const;
  /// A folder as a PairWriter leaves it. Adds the reader's warnings.
  fs::path converted(const TextFile& table, Format format, Warnings& warnings) const;

 private:
  fs::path made_once(const TextFile& source, const std::function<void(const fs::path&)>& make) const;

  fs::path folder_;
  const InputOptions& options_;
  bool may_write_;
};

}  // namespace gourmet
