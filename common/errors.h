#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <stdexcept>

template <>
struct fmt::formatter<std::filesystem::path> : fmt::formatter<std::string> {
  auto format(const std::filesystem::path& path, fmt::format_context& context) const {
    return fmt::formatter<std::string>::format(path.string(), context);
  }
};

namespace gourmet {

/// A mistake that the user can mend. Its message gives the cause and the cure; any other exception is a fault of ours.
class UserError : public std::runtime_error {
 public:
  template <class... Args>
  explicit UserError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

}  // namespace gourmet
