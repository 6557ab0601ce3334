#include "languages/cldf.h"

#include <algorithm>

#include "common/errors.h"
#include "data/cleaning.h"
#include "data/formats/arrow_rows.h"

namespace gourmet {
namespace {

fs::path find_table(const fs::path& folder, const std::string& name) {
  for (const fs::path& place : {folder / "cldf", folder}) {
    for (const char* ending : {".csv", ".csv.gz", ".csv.zst", ".csv.xz", ".csv.bz2"}) {
      if (fs::is_regular_file(place / (name + ending))) return place / (name + ending);
    }
  }
  throw UserError("{} has no {}.csv; give the folder of a CLDF dataset, such as WALS", folder, name);
}

}  // namespace

void read_cldf_table(const fs::path& folder, const std::string& name, const std::vector<std::string>& columns,
                     size_t required, const std::function<void(const CldfRow&)>& visit) {
  const fs::path path = find_table(folder, name);
  std::vector<size_t> places;
  CldfRow cells(columns.size());
  int64_t rows = 0;
  read_csv_rows({path}, [&](std::span<const std::string_view> row) {
    ++rows;
    if (row.empty()) throw UserError("{}: row {} has another number of cells than the first; mend it", path, rows);
    if (rows > 1) {
      for (size_t i = 0; i < columns.size(); ++i) clean_text(places[i] < row.size() ? row[places[i]] : "", cells[i]);
      // Spreadsheets leave rows of empty cells.
      if (!cells[0].empty()) visit(cells);
      return;
    }
    for (const std::string& title : columns) {
      places.push_back(std::ranges::find(row, title, [](std::string_view cell) { return clean_text(cell); }) -
                       row.begin());
      if (places.size() <= required && places.back() == row.size())
        throw UserError("{} has no column '{}'; give the table as CLDF has it, with its titles", path, title);
    }
  });
}

}  // namespace gourmet
