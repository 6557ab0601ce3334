#pragma once

#include <array>
#include <string>
#include <vector>

#include "common/files.h"
#include "data/split.h"

namespace gourmet {

/// Two line-aligned files.
using FilePair = std::array<fs::path, 2>;

/// All the text of one language pair.
struct PairInput {
  /// Sorted; the files of a FilePair are in this order.
  std::array<std::string, 2> languages;
  /// Sorted by path, and read one after another.
  PerSplit<std::vector<FilePair>> files;

  /// The size on disk of a split.
  int64_t bytes(Split split) const;
};

/// Pairs up the files that are named, and those anywhere below the folders. The result is sorted by languages.
std::vector<PairInput> find_inputs(const std::vector<fs::path>& files_and_folders);

}  // namespace gourmet
