#include "models/formats/model_card.h"

#include "common/config.h"
#include "common/errors.h"
#include "common/json_file.h"

namespace gourmet {
namespace {

constexpr int kCardVersion = 1;
constexpr const char* kCardFile = "model.json";

}  // namespace

bool is_exported_model(const fs::path& folder) { return fs::exists(folder / kCardFile); }

ExportedModel read_model_card(const fs::path& folder) {
  ExportedModel card;
  read_json_file(folder / kCardFile, card);
  if (card.format_version() > kCardVersion) {
    throw UserError("{} has format version {}, and this Gourmet reads up to {}; upgrade Gourmet", folder,
                    card.format_version(), kCardVersion);
  }
  const ModelConfig& model = card.model();
  check_limits(model);
  if (!model.has_heads() || model.width() % model.heads() != 0 || model.width() % 2 != 0 || !model.has_width()) {
    throw UserError("{} is not from `gourmet export` or `gourmet import`", folder / kCardFile);
  }
  return card;
}

void write_model_card(const fs::path& folder, ExportedModel card) {
  card.set_format_version(kCardVersion);
  write_file_atomically(folder / kCardFile, to_json(card));
}

}  // namespace gourmet
