#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <string>
#include <vector>

#include "common/errors.h"
#include "common/files.h"

namespace gourmet::testing {

#ifdef GOURMET_SANITIZED
inline constexpr bool kSanitized = true;
#else
inline constexpr bool kSanitized = false;
#endif

/// A fresh folder that goes away with the object.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const fs::path& path() const { return path_; }
  fs::path operator/(const fs::path& name) const { return path_ / name; }
  /// Writes a file, with the folders above it.
  fs::path write(const fs::path& name, std::string_view content) const;

 private:
  fs::path path_;
};

fs::path source_folder();
/// One of Gourmet's programs, as built.
std::string program(const std::string& name);
/// A data set in ../shared/data. Tests skip when it is not there.
fs::path shared_data(const std::string& name);

/// Runs the scripts that hold Gourmet against other programs. Tests skip when it is not there.
fs::path oracle_python();

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

/// Runs a program to its end, with no shell.
Outcome run(const std::vector<std::string>& command, std::string_view input = {});

std::vector<std::string> lines_of(const std::string& text);

/// Of each file in a folder, by name.
std::map<std::string, std::string> checksums_in(const fs::path& folder);

/// EXPECT_THAT([&] { ... }, refuses("part of the message"))
inline auto refuses(const std::string& text) { return ::testing::ThrowsMessage<UserError>(::testing::HasSubstr(text)); }

}  // namespace gourmet::testing
