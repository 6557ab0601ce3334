#pragma once

#include <set>

#include "data/text_copies.h"

namespace gourmet {

inline constexpr std::string_view kNamingRule =
    "name the two sides STEM.LANGUAGE, as in train.de and train.en; or give a .tsv, .csv, .jsonl, .parquet or .tmx "
    "file";

struct FoundFile {
  TextFile text;
  FileName name;
  /// Files with the same one are line-aligned.
  fs::path group;
  Split split = Split::train;
  /// Whether the user has named it, or its name leaves little doubt.
  bool certainly_text = false;

  bool is_archive() const { return name.format == Format::tar || name.format == Format::zip; }
  /// Of what a folder holds, only the lowest rank is read: a table or an archive is often the same text again.
  int rank() const {
    if (name.format != Format::lines) return is_archive() ? 3 : 2;
    return name.is_bare ? 1 : 0;
  }
};

/// From what the user has named to files of text.
class FileSearch {
 public:
  /// Adds to `skipped` the ignored files that the user may have meant as text.
  FileSearch(const InputOptions& options, const TextCopies& copies, std::set<std::string>& skipped)
      : options_(options), copies_(copies), skipped_(skipped) {}

  /// The file itself, or those in a folder or an archive. Throws a UserError if there are none.
  std::vector<FoundFile> find(const fs::path& input, bool monolingual) const;

 private:
  std::optional<FoundFile> describe(const fs::path& path, const fs::path& shown, const fs::path& subfolder) const;
  std::vector<FoundFile> search(const fs::path& folder, const fs::path& shown, bool monolingual) const;
  bool is_monolingual(const fs::path& path) const;
  void keep_likeliest(std::vector<FoundFile>& files, bool monolingual) const;
  std::vector<FoundFile> open(const FoundFile& archive, bool monolingual) const;

  const InputOptions& options_;
  const TextCopies& copies_;
  std::set<std::string>& skipped_;
};

}  // namespace gourmet
