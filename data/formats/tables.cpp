#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <set>

#include "data/cleaning.h"
#include "data/formats/arrow_rows.h"
#include "data/formats/readers.h"
#include "data/language_codes.h"

namespace gourmet {
namespace {

using Cells = std::span<const std::string_view>;

/// Rows of cells, whose first row or whose file's name says which columns are which languages.
class Table {
 public:
  Table(const TextFile& file, const InputOptions& options, PairWriter& out)
      : file_(file), options_(options), labels_(options), out_(out) {}

  void add(Cells row) {
    ++rows_;
    if (row.size() == 1 && is_blank_text(row[0])) return add_blank();
    if (width_ == 0 && read_header(row)) return;
    // Spreadsheets pad rows with empty cells.
    while (row.size() > width_ && is_blank_text(row.back())) row = row.first(row.size() - 1);
    if (row.size() != width_) {
      uneven_.add(rows_);
      return out_.add_invalid();
    }
    if (std::exchange(before_first_record_, false) && columns_.size() > 2) {
      std::erase_if(columns_, [&](const Column& column) { return is_identifier(column.language, row[column.index]); });
    }
    cells_.clear();
    for (const Column& column : columns_) cells_.push_back({column.language, row[column.index]});
    out_.add(cells_, rows_);
  }

  Warnings finish() {
    Warnings warnings = out_.finish(file_.name, rows_);
    uneven_.judge(file_.name, rows_, warnings);
    return warnings;
  }

  int64_t rows() const { return rows_; }

 private:
  struct Column {
    size_t index;
    std::string language;
  };

  void add_blank() {
    for (PairWriter::Cell& cell : cells_) cell.text = {};
    out_.add(cells_, rows_);
  }

  /// Chooses the columns, and says whether the row is a header.
  bool read_header(Cells row) {
    for (width_ = row.size(); width_ > std::max<size_t>(options_.columns.size(), 2) && is_blank_text(row[width_ - 1]);)
      --width_;
    const fs::path path = file_.name;
    std::vector<std::string> given = options_.columns;
    if (given.empty()) {
      for (size_t i = 0; i < width_; ++i) {
        if (const std::string_view language = labels_.language(row[i]); !language.empty())
          columns_.push_back({i, std::string(language)});
      }
      const auto is_known = [](const Column& column) { return is_known_language(column.language); };
      const auto named = width_ == 2 ? pair_named_in(path.filename().native()) : std::nullopt;
      // "no" and "si" may be a sentence pair.
      const auto agrees = [&](const Column& column) {
        return !named || std::ranges::contains(*named, base_language(column.language), base_language);
      };
      if (columns_.size() >= 2 && std::ranges::any_of(columns_, is_known) && std::ranges::any_of(columns_, agrees))
        return true;
      columns_.clear();
      if (const auto pair = pair_named_in((path.parent_path().filename() / path.filename()).native());
          pair && width_ == 2)
        given = {(*pair)[0], (*pair)[1]};
    }
    if (given.empty()) {
      throw NoLanguages(
          "cannot tell the languages of {} from its first row, of {} cells; make that row their codes, or name them in "
          "order, as in --columns de,en",
          file_.name, width_);
    }
    if (given.size() > width_) {
      throw UserError("--columns names {} columns, but {} has {}; check its separator", given.size(), file_.name,
                      width_);
    }
    for (size_t i = 0; i < given.size(); ++i) {
      if (has_language_form(given[i])) columns_.push_back({i, options_.renamed(given[i])});
    }
    return std::ranges::all_of(columns_, [&](const Column& column) {
      return is_side_title(row[column.index]) ||
             base_language(labels_.language(row[column.index])) == base_language(column.language);
    });
  }

  const TextFile& file_;
  const InputOptions& options_;
  Labels labels_;
  PairWriter& out_;
  size_t width_ = 0;
  std::vector<Column> columns_;
  std::vector<PairWriter::Cell> cells_;
  bool before_first_record_ = true;
  int64_t rows_ = 0;
  InvalidLines uneven_{"has another number of cells than its first row",
                       "quote or remove the separators inside sentences"};
};

bool is_quoted(std::string_view cell) {
  if (cell.size() < 2 || cell.front() != '"' || cell.back() != '"') return false;
  return !absl::StrReplaceAll(cell.substr(1, cell.size() - 2), {{"\"\"", ""}}).contains('"');
}

void split_at_tabs(std::string_view line, std::vector<std::string_view>& cells) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  cells.clear();
  for (const std::string_view cell : absl::StrSplit(line, '\t')) cells.push_back(cell);
}

/// Corpora hold tab-separated text as it is, but spreadsheets and pandas quote cells. They leave no quotation mark
/// outside a quoted cell, and quote a cell with no mark or comma only if they quote all text.
bool quotes_its_cells(const TextFile& file) {
  bool some_quoted = false;
  bool some_needlessly = false;
  bool some_bare = false;
  std::vector<std::string_view> cells;
  for (LineReader reader(file, {}, kMaxRecordBytes); const auto line = reader.next();) {
    if (some_bare && !line->contains('"')) continue;
    split_at_tabs(*line, cells);
    for (const std::string_view cell : cells) {
      if (!cell.contains('"')) {
        some_bare |= cell.contains(' ');
        continue;
      }
      if (!is_quoted(cell)) return false;
      some_quoted = true;
      some_needlessly |= cell.find_first_of("\",", 1) == cell.size() - 1;
    }
  }
  return some_quoted && !(some_needlessly && some_bare);
}

}  // namespace

bool is_side_title(std::string_view cell) {
  static const std::set<std::string> titles{"source",
                                            "target",
                                            "src",
                                            "tgt",
                                            "trg",
                                            "text",
                                            "translation",
                                            "source_text",
                                            "target_text",
                                            "source_sentence",
                                            "target_sentence",
                                            "original",
                                            "input",
                                            "output"};
  return titles.contains(absl::AsciiStrToLower(absl::StripAsciiWhitespace(cell)));
}

void read_tsv_rows(const TextFile& file, const std::function<void(Cells)>& visit) {
  const bool quoted = quotes_its_cells(file);
  std::vector<std::string_view> cells;
  std::vector<std::string> unquoted;
  for (LineReader reader(file, {}, kMaxRecordBytes); const auto line = reader.next();) {
    split_at_tabs(*line, cells);
    unquoted.resize(cells.size());
    for (size_t i = 0; quoted && i < cells.size(); ++i) {
      if (!is_quoted(cells[i])) continue;
      cells[i] = unquoted[i] = absl::StrReplaceAll(cells[i].substr(1, cells[i].size() - 2), {{"\"\"", "\""}});
    }
    visit(cells);
  }
}

Warnings read_tsv(const TextFile& file, const InputOptions& options, PairWriter& out) {
  Table table(file, options, out);
  read_tsv_rows(file, [&](Cells row) { table.add(row); });
  return table.finish();
}

Warnings read_csv(const TextFile& file, const InputOptions& options, PairWriter& out) {
  Table table(file, options, out);
  read_csv_rows(file, [&](Cells row) { table.add(row); });
  return table.finish();
}

Warnings read_parquet(const TextFile& file, const InputOptions& options, PairWriter& out) {
  // Its columns have names, and no order that a user would know.
  InputOptions by_name = options;
  by_name.columns.clear();
  Table table(file, by_name, out);
  Labels labels(options);
  read_parquet_rows(file, [&](Cells row) {
    const auto is_language = [&](std::string_view name) { return !labels.language(name).empty(); };
    if (table.rows() == 0 && std::ranges::count_if(row, is_language) < 2) {
      throw NoLanguages(
          "{} has no `translation` column, nor two that are named by language; name them as in --rename "
          "source=de,target=en",
          file.name);
    }
    table.add(row);
  });
  return table.finish();
}

}  // namespace gourmet
