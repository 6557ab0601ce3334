#pragma once

#include <string>

#include "common/run_folder.h"

namespace gourmet::page {

/// One HTML page about a run, with no script and no link to another file.
std::string run_page(const RunFolder& run);

}  // namespace gourmet::page
