#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace gourmet {

/// One rank of a run: starts it, or resumes it, and trains to its end. Returns the exit status, having printed any
/// failure once for all ranks.
int run_trainer(const std::filesystem::path& file, const std::vector<std::string>& overrides);

}  // namespace gourmet
