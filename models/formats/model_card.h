#pragma once

#include "common/files.h"
#include "models/exported.pb.h"

/// The small file of an exported model. Reading it needs no LibTorch.
namespace gourmet {

bool is_exported_model(const fs::path& folder);
ExportedModel read_model_card(const fs::path& folder);
void write_model_card(const fs::path& folder, ExportedModel card);

}  // namespace gourmet
