#pragma once

#include <optional>

#include "common/files.h"

namespace gourmet {

/// A hidden folder beside a corpus's destination, in which it is built.
class Workspace {
 public:
  explicit Workspace(const fs::path& destination);

  const fs::path& destination() const { return destination_; }
  const fs::path& root() const { return root_; }
  /// The corpus so far.
  fs::path corpus() const { return root_ / "new"; }
  /// Text that has been unpacked, converted or split off.
  fs::path text() const { return root_ / "text"; }
  /// Records of finished work, which a later attempt need not do again.
  fs::path done() const { return root_ / "done"; }

 private:
  fs::path destination_;
  fs::path root_;
};

/// Owns a workspace. The destination changes only in `publish`; without that, finished work stays for the next attempt.
class CorpusDraft {
 public:
  /// Throws a UserError unless the destination is new, an empty folder or, with `replaces`, a corpus.
  CorpusDraft(Workspace workspace, bool replaces);
  CorpusDraft(const CorpusDraft&) = delete;
  CorpusDraft& operator=(const CorpusDraft&) = delete;
  ~CorpusDraft();

  /// Puts another corpus's file into the new one too.
  void keep(const fs::path& file) const;
  void publish();

 private:
  void check_destination() const;
  fs::path replaced() const { return workspace_.root() / "old"; }

  Workspace workspace_;
  bool replaces_;
  bool published_ = false;
  std::optional<FileLock> lock_;
};

}  // namespace gourmet
