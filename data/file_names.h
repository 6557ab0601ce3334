#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "data/split.h"

namespace gourmet {

/// What a name of the form STEM.LANGUAGE[.txt][.gz] says.
struct TextFileName {
  /// Line-aligned files share it.
  std::string stem;
  std::string language;
  /// An ending such as ".xz", of a compression that cannot be read.
  std::string unreadable_compression;
};

/// Nothing for a README, a table, a log and the like.
std::optional<TextFileName> parse_file_name(std::string_view name);

/// Whether a file that has no partner is more likely text than something else, such as `download.sh`.
bool needs_partner(const TextFileName& name);

/// The split that the last telling word of a path names: "opus.de-en-dev", "valid", "test/news".
std::optional<Split> split_named_in(std::string_view path);

}  // namespace gourmet
