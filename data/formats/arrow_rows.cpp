#include "data/formats/arrow_rows.h"

#include <dlfcn.h>

#include <algorithm>
#include <map>

#include "common/errors.h"
#include "common/process.h"
#include "data/cleaning.h"
#include "data/formats/line_reader.h"

namespace gourmet {
namespace {

/// The one that cuts the most of the first lines as it does the very first.
char csv_delimiter(const TextFile& file) {
  std::map<char, std::vector<int>> counts;
  LineReader reader(file, {}, kMaxRecordBytes);
  for (std::optional<std::string_view> line; reader.lines() < 50 && (line = reader.next());) {
    if (is_blank_text(*line)) continue;
    for (const char delimiter : {',', ';', '\t'}) counts[delimiter].push_back(0);
    bool quoted = false;
    for (const char c : *line) {
      quoted ^= c == '"';
      if (!quoted && counts.contains(c)) ++counts[c].back();
    }
  }
  return std::ranges::max({',', ';', '\t'}, {}, [&](char delimiter) {
    const std::vector<int>& own = counts[delimiter];
    return own.empty() || own[0] == 0 ? 0 : std::ranges::count(own, own[0]);
  });
}

const ArrowPlugin& arrow_plugin(const TextFile& file) {
  void* library = dlopen((program_folder().parent_path() / "lib/libgourmet_arrow.so").c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    throw UserError("{} needs a Gourmet that was built with Apache Arrow ({}); use one, or save the text as TSV",
                    file.name, dlerror());
  }
  return *static_cast<const ArrowPlugin*>(dlsym(library, "gourmet_arrow_plugin"));
}

void read_with_arrow(const TextFile& file, const ArrowPlugin::RowVisitor& visit,
                     const std::function<void(const ArrowPlugin&, const ArrowPlugin::RowVisitor&)>& read) {
  const ArrowPlugin& arrow = arrow_plugin(file);
  int64_t rows = 0;
  try {
    read(arrow, [&](std::span<const std::string_view> row) {
      visit(row);
      ++rows;
    });
  } catch (const UserError&) {
    throw;
  } catch (const std::exception& error) {
    throw UserError("cannot read {} after row {}: {}; mend it, or copy it again", file.name, rows,
                    clean_text(error.what()));
  }
}

}  // namespace

void read_csv_rows(const TextFile& file, const ArrowPlugin::RowVisitor& visit) {
  const char delimiter = csv_delimiter(file);
  // By lines, since Arrow would end a row at a stray CR.
  LineReader reader(file, {}, kMaxRecordBytes);
  std::string block;
  const auto next_block = [&] {
    block.clear();
    for (std::optional<std::string_view> line; block.size() < kMaxLineBytes && (line = reader.next());) {
      // Excel's note of the delimiter.
      if (is_blank_text(*line) || (reader.lines() == 1 && line->starts_with("sep="))) continue;
      if (line->ends_with('\r')) line->remove_suffix(1);
      block.append(*line) += '\n';
    }
    std::ranges::replace(block, '\r', ' ');
    return std::string_view(block);
  };
  read_with_arrow(file, visit, [&](const ArrowPlugin& arrow, const auto& counted) {
    arrow.read_csv(next_block, delimiter, kMaxRecordBytes, counted);
  });
}

void read_parquet_rows(const TextFile& file, const ArrowPlugin::RowVisitor& visit) {
  read_with_arrow(file, visit,
                  [&](const ArrowPlugin& arrow, const auto& counted) { arrow.read_parquet(file.path, counted); });
}

}  // namespace gourmet
