#pragma once

#include <array>
#include <string_view>

namespace gourmet {

enum class Split { train, dev, test };

inline constexpr std::array kSplits{Split::train, Split::dev, Split::test};

/// One value for each split.
template <class Value>
struct PerSplit {
  std::array<Value, kSplits.size()> values{};

  constexpr Value& operator[](Split split) { return values[static_cast<size_t>(split)]; }
  constexpr const Value& operator[](Split split) const { return values[static_cast<size_t>(split)]; }
};

constexpr std::string_view split_name(Split split) {
  return PerSplit<std::string_view>{{"train", "dev", "test"}}[split];
}

}  // namespace gourmet
