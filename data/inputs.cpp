#include "data/inputs.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "common/log.h"
#include "data/file_names.h"

namespace gourmet {
namespace {

constexpr std::string_view kNamingRule =
    "name the two sides STEM.LANGUAGE, gzipped or not, in one folder: train.de and train.en, for example";
constexpr size_t kSkippedFilesShown = 5;

/// Files in one folder with one stem: the same lines in several languages.
struct AlignedFiles {
  Split split = Split::train;
  std::map<std::string, fs::path> by_language;
  bool certainly_text = false;
};

class InputSearch {
 public:
  void add(const fs::path& input) {
    if (!fs::exists(input)) throw UserError("{} does not exist; check the path", input);
    if (!fs::is_directory(input)) return add_named_file(input);
    bool has_text = false;
    for (fs::recursive_directory_iterator entry(input, fs::directory_options::follow_directory_symlink), end;
         entry != end; ++entry) {
      const fs::path& path = entry->path();
      if (path.filename().string().starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (!entry->is_directory()) {
        has_text |= add_found_file(path, path.parent_path().lexically_relative(input));
      }
    }
    if (!has_text) throw UserError("found no parallel text in {}; {}", input, kNamingRule);
  }

  std::vector<PairInput> pair_up() {
    std::map<std::array<std::string, 2>, PairInput> pairs;
    for (const auto& [stem, aligned] : aligned_) {
      const auto& files = aligned.by_language;
      if (files.size() == 1) reject_or_skip(aligned);
      for (auto first = files.begin(); first != files.end(); ++first) {
        for (auto second = std::next(first); second != files.end(); ++second) {
          const std::array languages{first->first, second->first};
          pairs[languages].languages = languages;
          pairs[languages].files[aligned.split].push_back({first->second, second->second});
        }
      }
    }
    report_skipped();
    if (pairs.empty()) throw UserError("found no parallel text; {}", kNamingRule);
    std::vector<PairInput> sorted;
    sorted.reserve(pairs.size());
    for (auto& [languages, pair] : pairs) sorted.push_back(std::move(pair));
    return sorted;
  }

 private:
  void add_named_file(const fs::path& path) {
    const auto name = parse_file_name(path.filename().string());
    if (!name) throw UserError("cannot tell the language of {}; {}", path, kNamingRule);
    place(path, *name, {}).certainly_text = true;
  }

  bool add_found_file(const fs::path& path, const fs::path& subfolder) {
    const auto name = parse_file_name(path.filename().string());
    if (!name) {
      if (split_named_in(path.filename().string())) skipped_.insert(path);
      return false;
    }
    place(path, *name, subfolder).certainly_text |= needs_partner(*name);
    return true;
  }

  AlignedFiles& place(const fs::path& path, const TextFileName& name, const fs::path& subfolder) {
    if (!name.unreadable_compression.empty()) {
      throw UserError("cannot read {} files such as {}; unpack it, or use gzip", name.unreadable_compression, path);
    }
    if (!fs::is_regular_file(path)) {
      throw UserError("{} is a pipe or a broken link; text is read more than once, so save it as a file", path);
    }
    AlignedFiles& aligned = aligned_[fs::canonical(fs::absolute(path).parent_path()) / name.stem];
    aligned.split = split_named_in((subfolder / name.stem).string()).value_or(aligned.split);
    const fs::path& placed = aligned.by_language.emplace(name.language, path).first->second;
    if (placed.filename() != path.filename()) {
      throw UserError("{} and {} are the same side of a pair; remove one of them", placed, path);
    }
    return aligned;
  }

  void reject_or_skip(const AlignedFiles& lone) {
    const fs::path& path = lone.by_language.begin()->second;
    if (lone.certainly_text) throw UserError("{} has no partner in another language; {}", path, kNamingRule);
    skipped_.insert(path);
  }

  void report_skipped() const {
    if (skipped_.empty()) return;
    const auto shown_end = std::next(skipped_.begin(), std::min(skipped_.size(), kSkippedFilesShown));
    log::warn("skipping what is not named like parallel text: {}{}", fmt::join(skipped_.begin(), shown_end, ", "),
              shown_end == skipped_.end() ? "" : fmt::format(" and {} more", skipped_.size() - kSkippedFilesShown));
  }

  std::map<fs::path, AlignedFiles> aligned_;
  /// Ignored files that the user may have meant as text.
  std::set<std::string> skipped_;
};

}  // namespace

int64_t PairInput::bytes(Split split) const {
  uintmax_t total = 0;
  for (const auto& [first, second] : files[split]) total += fs::file_size(first) + fs::file_size(second);
  return static_cast<int64_t>(total);
}

std::vector<PairInput> find_inputs(const std::vector<fs::path>& files_and_folders) {
  InputSearch search;
  for (const fs::path& input : files_and_folders) search.add(input);
  return search.pair_up();
}

}  // namespace gourmet
