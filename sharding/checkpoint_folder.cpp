#include "sharding/checkpoint_folder.h"

#include <algorithm>
#include <set>

#include "common/json_file.h"

namespace gourmet {
namespace {

constexpr int kFormatVersion = 1;
constexpr const char* kManifest = "manifest.json";
constexpr const char* kDraftExtension = ".partial";
constexpr std::string_view kBlankChecksum = "0000000000000000";

/// The manifest's own checksum is the first in its text.
std::string with_checksum(std::string text, std::string_view old_value, std::string_view new_value) {
  const size_t place = text.find(old_value);
  return place == std::string::npos ? text : text.replace(place, old_value.size(), new_value);
}

std::vector<fs::path> entries_with_extension(const RunFolder& run, const fs::path& extension) {
  std::vector<fs::path> paths;
  if (!fs::is_directory(run.checkpoints())) return paths;
  for (const fs::path& path : fs::directory_iterator(run.checkpoints())) {
    if (path.filename().string().starts_with("step-") && path.extension() == extension) paths.push_back(path);
  }
  return paths;
}

/// Renamed first, so that a crash leaves no half of a checkpoint.
void discard(const fs::path& checkpoint) {
  const fs::path doomed = draft_path(checkpoint.string() + "-old");
  fs::rename(checkpoint, doomed);
  fs::remove_all(doomed);
}

}  // namespace

Checkpoint Checkpoint::open(const fs::path& folder) {
  Checkpoint checkpoint{folder};
  const fs::path path = folder / kManifest;
  CheckpointManifest& manifest = checkpoint.manifest;
  try {
    read_json_file(path, manifest);
  } catch (const UserError& error) {
    throw DamagedCheckpoint("{}", error.what());
  }
  if (checksum(with_checksum(read_file(path), manifest.checksum(), kBlankChecksum)) != manifest.checksum()) {
    throw DamagedCheckpoint("{} does not match its checksum", path);
  }
  if (manifest.format_version() > kFormatVersion) {
    throw UserError("{} has format version {}, and this Gourmet reads up to {}; upgrade Gourmet", folder,
                    manifest.format_version(), kFormatVersion);
  }
  return checkpoint;
}

void Checkpoint::verify(int first, int stride) const {
  for (int i = first; i < manifest.shards_size(); i += stride) {
    const ShardEntry& shard = manifest.shards(i);
    const fs::path path = folder / shard.file();
    if (!fs::exists(path)) throw DamagedCheckpoint("{} is missing", path);
    if (static_cast<int64_t>(fs::file_size(path)) != shard.bytes()) {
      throw DamagedCheckpoint("{} has {} bytes, not {}", path, fs::file_size(path), shard.bytes());
    }
    if (file_checksum(path) != shard.checksum()) throw DamagedCheckpoint("{} does not match its checksum", path);
  }
}

bool is_checkpoint(const fs::path& folder) {
  return fs::exists(folder / kManifest) && fs::exists(folder / "rank-0.h5");
}

fs::path checkpoint_path(const RunFolder& run, int64_t step) {
  return run.checkpoints() / fmt::format("step-{:08}", step);
}

fs::path draft_path(const fs::path& checkpoint) { return checkpoint.string() + kDraftExtension; }

std::vector<fs::path> list_checkpoints(const RunFolder& run) {
  std::vector<fs::path> paths = entries_with_extension(run, "");
  std::ranges::sort(paths, std::greater(), [](const fs::path& path) { return std::pair(path.native().size(), path); });
  return paths;
}

void commit_checkpoint(const fs::path& checkpoint, CheckpointManifest manifest) {
  manifest.set_format_version(kFormatVersion);
  manifest.set_checksum(kBlankChecksum);
  const std::string text = to_json(manifest);
  const fs::path draft = draft_path(checkpoint);
  write_file_atomically(draft / kManifest, with_checksum(text, kBlankChecksum, checksum(text)));
  sync_to_disk(draft);
  if (fs::exists(checkpoint)) discard(checkpoint);
  fs::rename(draft, checkpoint);
  sync_to_disk(checkpoint.parent_path());
}

void prune_checkpoints(const RunFolder& run, const CheckpointManifest& newest, int keep) {
  std::set<int64_t> best{newest.best().step()};
  for (const fs::path& path : list_checkpoints(run)) {
    try {
      const Checkpoint checkpoint = Checkpoint::open(path);
      if (checkpoint.step() > newest.plan().step()) continue;
      if (checkpoint.manifest.ends_stage()) best.insert({checkpoint.step(), checkpoint.manifest.best().step()});
      if (--keep < 0 && !best.contains(checkpoint.step())) discard(path);
    } catch (const DamagedCheckpoint&) {
      // Left for the user to look at: `checkpoint verify` names it.
      continue;
    }
  }
}

void remove_drafts(const RunFolder& run) {
  for (const fs::path& path : entries_with_extension(run, kDraftExtension)) fs::remove_all(path);
}

std::vector<fs::path> checkpoints_in(const fs::path& run) {
  std::vector<fs::path> paths = is_checkpoint(run) ? std::vector{run} : list_checkpoints(RunFolder(run));
  if (paths.empty()) throw UserError("{} has no checkpoints; give a run folder that has saved one", run);
  return paths;
}

}  // namespace gourmet
