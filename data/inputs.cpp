#include "data/inputs.h"

#include <fmt/ranges.h>
#include <tbb/parallel_for_each.h>

#include <algorithm>
#include <set>

#include "data/file_search.h"

namespace gourmet {
namespace {

/// From files of text to pairs.
class Pairing {
 public:
  Pairing(const InputOptions& options, const TextCopies& copies) : options_(options), copies_(copies) {}

  Inputs run() {
    const FileSearch search(options_, copies_, skipped_);
    for (const fs::path& input : options_.paths) {
      for (const FoundFile& file : search.find(input, false)) place(file);
    }
    convert_tables();
    for (const auto& [key, group] : groups_) pair_up(group);
    if (pairs_.empty() && !options_.paths.empty()) {
      throw UserError("found no parallel text{}; {}", options_.pairs.empty() ? "" : " of the --pairs given",
                      kNamingRule);
    }
    for (const fs::path& input : options_.monolingual) {
      for (const FoundFile& file : search.find(input, true)) add_monolingual(file);
    }
    std::set<std::string> languages;
    for (auto& [codes, pair] : pairs_) {
      languages.insert(codes.begin(), codes.begin() + pair.sides());
      found_.pairs.push_back(std::move(pair));
    }
    require_few_languages(languages.size(), 0);
    report_skipped();
    return std::move(found_);
  }

 private:
  /// The same sentences in several languages.
  struct Group {
    Split split = Split::train;
    std::map<std::string, TextFile> by_language;
    bool certainly_text = false;
  };

  void place(const FoundFile& file) {
    if (file.name.format != Format::lines)
      return void(tables_.emplace(file.group.string() + file.text.path.filename().string(), file));
    Group& group = groups_[file.group];
    group.split = std::max(group.split, file.split);
    group.certainly_text |= file.certainly_text;
    const TextFile& placed = group.by_language.emplace(file.name.language, file.text).first->second;
    if (!fs::equivalent(placed.path, file.text.path)) {
      throw UserError("{} and {} are the same side of a pair; remove one of them", placed.name, file.text.name);
    }
  }

  void convert_tables() {
    struct Conversion {
      const FoundFile* table;
      fs::path folder;
      Warnings warnings;
    };
    std::vector<Conversion> conversions;
    conversions.reserve(tables_.size());
    for (const auto& [key, table] : tables_) conversions.push_back({&table});
    tbb::parallel_for_each(conversions, [&](Conversion& conversion) {
      const FoundFile& table = *conversion.table;
      try {
        conversion.folder = copies_.converted(table.text, table.name.format, conversion.warnings);
      } catch (const NoLanguages&) {
        if (table.certainly_text || tables_.size() == 1) throw;
      }
    });
    for (const auto& [table, folder, warnings] : conversions) {
      std::ranges::copy(warnings, std::back_inserter(found_.warnings));
      if (folder.empty()) {
        skipped_.insert(table->text.name);
        continue;
      }
      for (const fs::path& path : fs::directory_iterator(folder)) {
        const std::optional<FileName> name = parse_file_name(path.filename().native());
        if (!name) continue;
        Group& group = groups_[table->group.string() + table->text.path.filename().string() + name->stem];
        group.split = table->split;
        group.by_language[name->language] = {path, table->text.name};
      }
    }
  }

  void pair_up(const Group& group) {
    const auto& files = group.by_language;
    require_few_languages(files.size(), 0);
    if (const std::string& name = files.begin()->second.name; files.size() == 1) {
      if (group.certainly_text) {
        throw UserError("{} has no partner in another language; {}; or give it as --mono", name, kNamingRule);
      }
      skipped_.insert(name);
    }
    for (auto first = files.begin(); first != files.end(); ++first) {
      for (auto second = std::next(first); second != files.end(); ++second) {
        if (options_.wants(first->first, second->first))
          add({first->first, second->first}, group.split, {first->second, second->second});
      }
    }
  }

  void add_monolingual(const FoundFile& file) {
    if (file.name.format != Format::lines) {
      throw UserError("--mono takes plain text, named STEM.LANGUAGE or LANGUAGE.txt, but {} is a table",
                      file.text.name);
    }
    add({file.name.language, ""}, file.split, {file.text});
  }

  void add(const std::array<std::string, 2>& languages, Split split, FilePair files) {
    PairInput& pair = pairs_[languages];
    pair.languages = languages;
    pair.files[split].push_back(std::move(files));
    require_few_languages(0, pairs_.size());
  }

  void report_skipped() {
    constexpr size_t kShown = 5;
    if (skipped_.empty()) return;
    found_.warnings.push_back(fmt::format(
        "skipping what is not named like parallel text, or may be a copy of it: {}{}; to read such a file, name it",
        fmt::join(skipped_.begin(), std::next(skipped_.begin(), std::min(skipped_.size(), kShown)), ", "),
        skipped_.size() > kShown ? fmt::format(" and {} more", skipped_.size() - kShown) : ""));
  }

  const InputOptions& options_;
  const TextCopies& copies_;
  std::map<fs::path, Group> groups_;
  std::map<fs::path, FoundFile> tables_;
  std::map<std::array<std::string, 2>, PairInput> pairs_;
  std::set<std::string> skipped_;
  Inputs found_;
};

}  // namespace

int64_t PairInput::bytes(Split split) const {
  uintmax_t total = 0;
  for (const FilePair& pair : files[split]) {
    for (int side = 0; side < sides(); ++side) total += fs::file_size(pair[side].path);
  }
  return static_cast<int64_t>(total);
}

Inputs find_inputs(const InputOptions& options, const fs::path& copies, bool may_write) {
  return Pairing(options, TextCopies(copies, options, may_write)).run();
}

void require_few_languages(size_t languages, size_t pairs) {
  constexpr size_t kMostLanguages = 2000;
  constexpr size_t kMostPairs = 10'000;
  if (languages > kMostLanguages) throw UserError("the text has more than {} languages; give fewer", kMostLanguages);
  if (pairs > kMostPairs) {
    throw UserError("the text has more than {} language pairs; choose some, as with --pairs en for those with English",
                    kMostPairs);
  }
}

}  // namespace gourmet
