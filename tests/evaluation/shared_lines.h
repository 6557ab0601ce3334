#pragma once

#include "tests/support/support.h"

namespace gourmet::testing {

/// The first lines of a gzipped file in ../shared/data.
inline std::vector<std::string> shared_lines(const std::string& name, size_t limit) {
  std::vector<std::string> lines = lines_of(run({"gzip", "-dc", shared_data(name)}).out);
  lines.resize(std::min(lines.size(), limit));
  return lines;
}

}  // namespace gourmet::testing
