#pragma once

#include <string>
#include <vector>

/// Pieces of an HTML page. Each escapes the text that it is given.
namespace gourmet::page {

std::string escaped(std::string_view text);

struct Curve {
  std::string name;
  /// Step and value. Values that are not finite are left out.
  std::vector<std::pair<double, double>> points;
};

/// Empty if no curve has a point.
std::string line_chart(const std::string& title, std::vector<Curve> curves);

struct Cell {
  std::string source;
  std::string target;
  double value;
};

/// Colours run from zero to `most`. A language with very many directions, as English has in most corpora, gets rows of
/// labelled tiles; the other directions make a matrix.
std::string heat_map(std::vector<Cell> cells, double most);

/// A row of each list; the first is the header.
std::string table(const std::vector<std::vector<std::string>>& rows);

}  // namespace gourmet::page
