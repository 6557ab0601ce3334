#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/files.h"

namespace gourmet {

/// The cells of a row of a CLDF table, by the titles asked for.
using CldfRow = std::vector<std::string>;

/// Reads NAME.csv, which may be compressed, from the folder or its cldf/. The first `required` columns must be there;
/// the cells of the others are otherwise empty.
void read_cldf_table(const fs::path& folder, const std::string& name, const std::vector<std::string>& columns,
                     size_t required, const std::function<void(const CldfRow&)>& visit);

}  // namespace gourmet
