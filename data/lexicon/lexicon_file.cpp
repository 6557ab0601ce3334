#include "data/lexicon/lexicon_file.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cmath>

#include "data/cleaning.h"
#include "data/formats/arrow_rows.h"
#include "data/formats/readers.h"
#include "data/language_codes.h"

namespace gourmet {
namespace {

constexpr size_t kMostEntryBytes = 400;

/// "pt" is also pt_BR, but zh-Hans is not zh-Hant.
bool is_same_language(std::string_view a, std::string_view b) {
  return a == b || base_language(a) == b || a == base_language(b);
}

/// With a decimal point, or a decimal comma.
std::optional<float> probability_in(std::string_view cell) {
  float value = 0;
  if (!absl::SimpleAtof(absl::StrReplaceAll(cell, {{",", "."}}), &value) || !std::isfinite(value) || value < 0)
    return {};
  return value;
}

}  // namespace

LexiconFile::LexiconFile(const TextFile& file) : name_(file.name) {
  const std::string filename = fs::path(name_).filename();
  languages_ = pair_named_in(filename);
  int64_t row = 0;
  bool first = true;
  bool by_spaces = false;
  const auto read_row = [&](std::span<const std::string_view> raw) {
    ++row;
    try {
      std::vector<std::string> cells;
      for (const std::string_view cell : raw) {
        if (!is_utf8(cell)) throw UserError("it is not UTF-8; save the file as that");
        cells.push_back(clean_text(cell));
      }
      while (!cells.empty() && cells.back().empty()) cells.pop_back();
      if (cells.empty()) return;
      if (first) by_spaces = raw.size() == 1;
      if (by_spaces && raw.size() == 1) cells = absl::StrSplit(std::string(cells[0]), ' ');
      if (!std::exchange(first, false) || !read_header(cells)) add(std::move(cells));
    } catch (const UserError& error) {
      throw UserError("{}, row {}: {}", name_, row, error.what());
    }
  };
  absl::StrContainsIgnoreCase(filename, ".csv") ? read_csv_rows(file, read_row) : read_tsv_rows(file, read_row);
  if (entries_.empty())
    throw UserError("{} has no entry; give a file with a term, a tab and its translation on each line", name_);
}

bool LexiconFile::read_header(std::span<const std::string> cells) {
  const auto probability =
      std::ranges::find_if(cells, [](auto& cell) { return absl::EqualsIgnoreCase(cell, "probability"); });
  // "no" and "si" may be an entry, and so may "German" and "Deutsch".
  const auto fits = [&](const std::string& code) {
    if (languages_) return std::ranges::contains(*languages_, base_language(code), base_language);
    return is_known_language(code) || probability != cells.end();
  };
  std::vector<size_t> sides;
  std::vector<size_t> languages;
  for (size_t i = 0; i < cells.size(); ++i) {
    if (is_side_title(cells[i])) sides.push_back(i);
    if (const std::optional<std::string> code = language_labelled(cells[i]); code && fits(*code))
      languages.push_back(i);
  }
  if (languages.size() > 2)
    throw UserError("it has more than two languages; name the file for the two to use, as de-en.tsv");
  if (languages.size() == 2) {
    const std::array codes{language_labelled(cells[languages[0]]).value(),
                           language_labelled(cells[languages[1]]).value()};
    if (codes[0] == codes[1]) return false;
    languages_ = codes;
    sides = languages;
  }
  if (sides.size() != 2) return false;
  titled_columns_ = {sides[0], sides[1],
                     probability != cells.end() ? static_cast<size_t>(probability - cells.begin()) : SIZE_MAX};
  return true;
}

void LexiconFile::add(std::vector<std::string> cells) {
  if (titled_columns_) {
    const std::vector<std::string> all = std::exchange(cells, {});
    for (const size_t column : *titled_columns_) cells.push_back(column < all.size() ? all[column] : "");
  }
  const std::optional<float> probability = cells.size() == 3 && !cells[2].empty() ? probability_in(cells[2]) : 1;
  if (cells.size() < 2 || cells[0].empty() || cells[1].empty())
    throw UserError("it needs a term, a tab and its translation");
  if (cells.size() > 3 || !probability) {
    throw UserError("'{}' is no probability; a file with other columns needs a first row that names its languages",
                    cells.back());
  }
  for (const std::string_view target : absl::StrSplit(cells[1], '|', absl::SkipWhitespace())) {
    if (std::max(cells[0].size(), target.size()) > kMostEntryBytes)
      throw UserError("a term has at most {} bytes; give sentence pairs to `gourmet prepare`", kMostEntryBytes);
    if (*probability > 0) entries_.push_back({cells[0], clean_text(target), *probability});
  }
}

bool LexiconFile::has_column_for(size_t target_column, const std::string& from, const std::string& to) const {
  if (!languages_) return target_column == 1;
  return is_same_language(languages_->at(target_column), to) &&
         (from.empty() || is_same_language(languages_->at(1 - target_column), from));
}

bool LexiconFile::serves(const std::string& from, const std::string& to) const {
  return has_column_for(0, from, to) || has_column_for(1, from, to);
}

std::vector<LexiconEntry> LexiconFile::between(const std::string& from, const std::string& to) const {
  if (has_column_for(1, from, to)) return entries_;
  if (!has_column_for(0, from, to)) return {};
  std::vector<LexiconEntry> turned = entries_;
  for (LexiconEntry& entry : turned) std::swap(entry.source, entry.target);
  return turned;
}

std::string to_table(std::span<const LexiconEntry> entries, const std::string& from, const std::string& to) {
  std::string table = fmt::format("{}\t{}\tprobability\n", from, to);
  for (const auto& [source, target, probability] : entries)
    table += fmt::format("{}\t{}\t{:.3f}\n", source, target, probability);
  return table;
}

}  // namespace gourmet
