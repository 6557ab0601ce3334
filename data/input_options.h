#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/files.h"

namespace gourmet {

/// Which text to read, and how.
struct InputOptions {
  /// Files, archives, and folders to search.
  std::vector<fs::path> paths;
  /// The same for text in one language.
  std::vector<fs::path> monolingual;
  /// Of files that are not UTF-8 and have no byte-order mark.
  std::string encoding;
  /// The language of each column of a TSV or CSV file. A word that is no language code skips its column.
  std::vector<std::string> columns;
  /// "de:en" takes that pair, and "de" every pair that has it. Empty takes all.
  std::vector<std::string> pairs;
  /// From what a file name or a column calls a language, to its code.
  std::map<std::string, std::string> renames;

  /// Throws a UserError for what cannot be meant.
  void check() const;
  std::string renamed(const std::string& label) const;
  bool wants(const std::string& first, const std::string& second) const;
  /// Changes with whatever changes the text that a file gives.
  std::string digest() const;
};

}  // namespace gourmet
