#include "data/manifest.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "common/errors.h"
#include "common/json_file.h"
#include "data/store.h"

namespace gourmet {
namespace {

std::string fingerprint(const stored::CorpusManifest& manifest) {
  std::string parts = manifest.vocabulary().checksum();
  for (const stored::CorpusPair& pair : manifest.pairs()) {
    const stored::CorpusSplit& train = split_of(pair, Split::train);
    if (train.size() > 0) parts += fmt::format(" {} {}", fmt::join(pair.languages(), " "), train.checksum());
  }
  return checksum(parts);
}

/// The oldest format that can say it all.
int lowest_format_version(const Vocabulary& vocabulary, const std::vector<stored::CorpusPair>& pairs) {
  const auto is_rewritten = [&](const std::string& code) { return vocabulary.transliteration(code).changes_text(); };
  const auto is_monolingual = [](const stored::CorpusPair& pair) { return pair.languages_size() == 1; };
  if (std::ranges::any_of(vocabulary.languages(), is_rewritten) ||
      std::ranges::any_of(pairs, &stored::CorpusPair::synthetic))
    return 3;
  return vocabulary.is_imported() || std::ranges::any_of(pairs, is_monolingual) ? 2 : 1;
}

}  // namespace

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
      std::ranges::any_of(manifest.pairs(),
                          [](const auto& pair) { return pair.languages().empty() || pair.languages_size() > 2; })) {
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

void write_manifest(const fs::path& folder, const Vocabulary& vocabulary, int max_length,
                    std::vector<stored::CorpusPair> pairs) {
  const auto write = [&](std::string_view name, const std::string& content) {
    write_file_atomically(folder / name, content);
    return seal_file(folder / name);
  };
  std::ranges::stable_sort(pairs, {}, languages_of);
  stored::CorpusManifest manifest;
  manifest.set_format_version(lowest_format_version(vocabulary, pairs));
  manifest.set_max_length(max_length);
  manifest.set_block_size(store::kBlockSize);
  *manifest.mutable_vocabulary() = write(kVocabularyFile, vocabulary.serialize());
  *manifest.mutable_sentencepiece_model() = write(kSentencePieceFile, vocabulary.sentencepiece_model());
  manifest.mutable_pairs()->Assign(pairs.begin(), pairs.end());
  manifest.set_fingerprint(fingerprint(manifest));
  write_file_atomically(folder / kManifestFile, to_json(manifest));
}

std::array<std::string, 2> languages_of(const stored::CorpusPair& pair) {
  return {pair.languages(0), pair.languages_size() > 1 ? pair.languages(1) : ""};
}

const stored::CorpusSplit& split_of(const stored::CorpusPair& pair, Split split) {
  const auto found = std::ranges::find(pair.splits(), split_name(split), &stored::CorpusSplit::name);
  return found != pair.splits().end() ? *found : stored::CorpusSplit::default_instance();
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
