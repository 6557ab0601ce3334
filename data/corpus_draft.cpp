#include "data/corpus_draft.h"

#include "common/errors.h"
#include "data/manifest.h"

namespace gourmet {
namespace {

bool belongs_to_corpus(const fs::path& name) {
  return name == kManifestFile || name == kVocabularyFile || name == kSentencePieceFile ||
         name.extension() == kPairFileEnding;
}

}  // namespace

CorpusDraft::CorpusDraft(const fs::path& destination, bool overwrite)
    : destination_(fs::weakly_canonical(fs::absolute(destination))), overwrite_(overwrite) {
  if (!destination_.has_filename()) destination_ = destination_.parent_path();
  check_destination();
  workspace_ = destination_.parent_path() / fmt::format(".{}.partial", destination_.filename());
  fs::create_directories(workspace_);
  lock_.emplace(workspace_ / "lock",
                fmt::format("another process is preparing {}; wait for it, or choose another --out", destination_));
  // A killed process may have left these.
  fs::remove_all(folder());
  fs::remove_all(workspace_ / "old");
  fs::create_directory(folder());
}

CorpusDraft::~CorpusDraft() {
  std::error_code ignored;
  lock_.reset();  // NFS cannot remove a folder that holds an open file.
  fs::remove_all(workspace_, ignored);
}

void CorpusDraft::check_destination() const {
  if (!fs::exists(destination_) || (fs::is_directory(destination_) && fs::is_empty(destination_))) return;
  if (!fs::exists(destination_ / kManifestFile)) {
    throw UserError("{} exists and is not a corpus; give --out a new or empty folder", destination_);
  }
  if (!overwrite_) {
    throw UserError("{} already holds a corpus; choose another --out, or replace it with --overwrite", destination_);
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(destination_)) {
    if (!belongs_to_corpus(entry.path().filename())) {
      throw UserError("--overwrite would remove {}, which is no part of the corpus; move it first", entry.path());
    }
  }
}

void CorpusDraft::publish() {
  check_destination();
  sync_to_disk(folder());
  const fs::path old = workspace_ / "old";
  if (fs::exists(destination_ / kManifestFile)) fs::rename(destination_, old);
  try {
    fs::rename(folder(), destination_);
  } catch (const fs::filesystem_error&) {
    if (fs::exists(old)) fs::rename(old, destination_);
    throw;
  }
  sync_to_disk(destination_.parent_path());
}

}  // namespace gourmet
