#pragma once

#include <nlohmann/json.hpp>

#include "sharding/checkpoint_folder.h"

namespace gourmet {

/// The newest whose manifest can be read.
std::optional<Checkpoint> newest_checkpoint(const RunFolder& run);

/// Where a run stands, live or not, from its folder alone: what `gourmet status --json` prints.
nlohmann::json run_status(const RunFolder& run);

/// The same for people: labels and their texts.
std::vector<std::pair<std::string, std::string>> status_lines(const nlohmann::json& status);

}  // namespace gourmet
