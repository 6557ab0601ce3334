#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "data/split.h"

namespace gourmet {

enum class Format { lines, tsv, csv, json_lines, parquet, tmx, tar, zip };

/// What a file's name says.
struct FileName {
  Format format = Format::lines;
  /// Line-aligned files share it.
  std::string stem;
  /// Of `lines` only.
  std::string language;
  /// Of the form LANGUAGE.txt or LANGUAGE.SPLIT, which many other files have too; and not STEM.LANGUAGE.
  bool is_bare = false;
};

/// Nothing for a README, a log and the like.
std::optional<FileName> parse_file_name(std::string_view name);

/// Whether a file that has no partner is more likely text than something else, such as `download.sh`.
bool needs_partner(const FileName& name);

/// The split that the last telling word of a path names: "opus.de-en-dev", "valid", "test/news".
std::optional<Split> split_named_in(std::string_view path);

}  // namespace gourmet
