#pragma once

#include <optional>

#include "common/files.h"

namespace gourmet {

/// A hidden folder beside the destination, in which a corpus is built. The destination changes only in `publish`.
class CorpusDraft {
 public:
  /// Throws a UserError unless the destination is new, an empty folder or, with `overwrite`, a corpus.
  CorpusDraft(const fs::path& destination, bool overwrite);
  CorpusDraft(const CorpusDraft&) = delete;
  CorpusDraft& operator=(const CorpusDraft&) = delete;
  ~CorpusDraft();

  fs::path folder() const { return workspace_ / "new"; }
  void publish();

 private:
  void check_destination() const;

  fs::path destination_;
  bool overwrite_;
  fs::path workspace_;
  std::optional<FileLock> lock_;
};

}  // namespace gourmet
