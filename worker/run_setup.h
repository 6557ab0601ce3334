#pragma once

#include "data/corpus.h"
#include "sharding/checkpoint_folder.h"

namespace gourmet {

/// A run's configuration, resolved and checked against its corpus. Making one writes nothing.
struct RunSetup {
  RunSetup(const fs::path& file, const std::vector<std::string>& overrides);

  /// Throws a UserError unless this configuration can go on from the checkpoint.
  void check_resumes(const Checkpoint& checkpoint) const;

  Config config;
  Corpus corpus;
  RunFolder run;
};

}  // namespace gourmet
