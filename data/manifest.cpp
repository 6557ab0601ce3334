#include "data/manifest.h"

#include <algorithm>

#include "common/errors.h"
#include "common/json_file.h"

namespace gourmet {

stored::CorpusManifest read_manifest(const fs::path& folder) {
  const fs::path path = folder / kManifestFile;
  if (!fs::is_regular_file(path)) {
    throw UserError(
        "{} {}; make a corpus with `gourmet prepare INPUT... --out CORPUS`", folder,
        fs::exists(folder) ? fmt::format("is not a corpus: it has no {}", kManifestFile) : "does not exist");
  }
  stored::CorpusManifest manifest;
  read_json_file(path, manifest);
  if (manifest.format_version() > kCorpusFormatVersion) {
    throw UserError("{} has format version {}, and this release reads up to {}; update Gourmet", folder,
                    manifest.format_version(), kCorpusFormatVersion);
  }
  if (manifest.format_version() < 1 || manifest.block_size() < 1 ||
      std::ranges::any_of(manifest.pairs(), [](const auto& pair) { return pair.languages_size() != 2; })) {
    refuse_damaged(path, "is incomplete");
  }
  for (const stored::CorpusFile& file : files_of(manifest)) {
    const fs::path member = folder / file.name();
    if (!fs::is_regular_file(member)) refuse_damaged(member, "is missing");
    if (const auto size = fs::file_size(member); size != file.bytes()) {
      refuse_damaged(member, fmt::format("has {} bytes instead of {}", size, file.bytes()));
    }
  }
  return manifest;
}

stored::CorpusFile seal_file(const fs::path& path) {
  sync_to_disk(path);
  stored::CorpusFile file;
  file.set_name(path.filename().string());
  file.set_bytes(fs::file_size(path));
  file.set_checksum(file_checksum(path));
  return file;
}

void verify_file(const fs::path& folder, const stored::CorpusFile& file) {
  const fs::path path = folder / file.name();
  if (file_checksum(path) != file.checksum()) refuse_damaged(path, "differs from its checksum");
}

std::vector<stored::CorpusFile> files_of(const stored::CorpusManifest& manifest) {
  std::vector files{manifest.vocabulary(), manifest.sentencepiece_model()};
  for (const stored::CorpusPair& pair : manifest.pairs()) files.push_back(pair.file());
  return files;
}

void refuse_damaged(const fs::path& path, std::string_view fault) {
  throw UserError("the corpus is damaged: {} {}; copy or prepare it again", path, fault);
}

}  // namespace gourmet
