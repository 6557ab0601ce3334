#include "data/corpus_draft.h"

#include "common/log.h"
#include "data/manifest.h"

namespace gourmet {
namespace {

bool belongs_to_corpus(const fs::path& name) {
  return name == kManifestFile || name == kVocabularyFile || name == kSentencePieceFile ||
         name.extension() == kPairFileEnding;
}

}  // namespace

Workspace::Workspace(const fs::path& destination) : destination_(fs::weakly_canonical(fs::absolute(destination))) {
  if (!destination_.has_filename()) destination_ = destination_.parent_path();
  root_ = destination_.parent_path() / fmt::format(".{}.partial", destination_.filename());
}

CorpusDraft::CorpusDraft(Workspace workspace, bool replaces) : workspace_(std::move(workspace)), replaces_(replaces) {
  const fs::path& destination = workspace_.destination();
  check_destination();
  fs::create_directories(workspace_.root());
  lock_.emplace(workspace_.root() / "lock",
                fmt::format("another process is preparing {}; wait for it, or choose another --out", destination));
  // A process that was killed between the two renames of `publish` has left the old corpus here.
  if (fs::exists(replaced() / kManifestFile) && !fs::exists(destination)) fs::rename(replaced(), destination);
  check_destination();
  fs::remove_all(replaced());
  fs::create_directory(workspace_.corpus());
  fs::create_directory(workspace_.done());
}

CorpusDraft::~CorpusDraft() {
  std::error_code ignored;
  lock_.reset();  // NFS cannot remove a folder that holds an open file.
  if (published_ || (fs::is_empty(workspace_.done(), ignored) && !fs::exists(replaced(), ignored))) {
    fs::remove_all(workspace_.root(), ignored);
  } else {
    log::info("the work so far stays in {} for the next attempt", workspace_.root());
  }
}

void CorpusDraft::check_destination() const {
  const fs::path& destination = workspace_.destination();
  if (!fs::exists(destination) || (fs::is_directory(destination) && fs::is_empty(destination))) return;
  if (!fs::exists(destination / kManifestFile)) {
    throw UserError("{} exists and is not a corpus; give --out a new or empty folder", destination);
  }
  if (!replaces_) {
    throw UserError("{} already holds a corpus; choose another --out, --add to it, or replace it with --overwrite",
                    destination);
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(destination)) {
    if (!belongs_to_corpus(entry.path().filename())) {
      throw UserError("this would remove {}, which is no part of the corpus; move it first", entry.path());
    }
  }
}

void CorpusDraft::keep(const fs::path& file) const {
  const fs::path to = workspace_.corpus() / file.filename();
  fs::remove(to);
  std::error_code no_links;
  fs::create_hard_link(file, to, no_links);
  if (!no_links) return;
  fs::copy_file(file, to);
  sync_to_disk(to);
}

void CorpusDraft::publish() {
  const fs::path& destination = workspace_.destination();
  check_destination();
  sync_to_disk(workspace_.corpus());
  if (fs::exists(destination / kManifestFile)) fs::rename(destination, replaced());
  try {
    fs::rename(workspace_.corpus(), destination);
  } catch (const fs::filesystem_error&) {
    if (fs::exists(replaced())) fs::rename(replaced(), destination);
    throw;
  }
  sync_to_disk(destination.parent_path());
  published_ = true;
}

}  // namespace gourmet
