#pragma once

#include <nlohmann/json.hpp>

#include "common/files.h"
#include "data/vocabulary.h"

/// The parts of `read_hugging_face_model`.
namespace gourmet::hugging_face {

/// An empty object if there is no such file.
nlohmann::json read_json(const fs::path& path);

/// The same token numbers as the folder's tokeniser has. `config` is its config.json.
Vocabulary read_vocabulary(const fs::path& folder, const nlohmann::json& config, const std::string& target);

}  // namespace gourmet::hugging_face
