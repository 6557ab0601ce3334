#include "data/report.h"

#include <fmt/format.h>

#include <algorithm>

namespace gourmet {
namespace {

using Row = std::vector<std::string>;

Row format_row(const std::string& name, const PerSplit<SplitReport>& splits) {
  Row row{name};
  Dropped dropped;
  for (const Split split : kSplits) {
    row.push_back(splits[split].kept > 0 ? std::to_string(splits[split].kept) : "-");
    dropped += splits[split].dropped;
  }
  for (const int64_t count : {dropped.empty, dropped.too_long, dropped.invalid}) row.push_back(std::to_string(count));
  const auto first_kept = std::ranges::find_if(splits.values, [](const SplitReport& split) { return split.kept > 0; });
  if (first_kept == splits.values.end()) return row;
  const auto mean_length = [&](int side) { return static_cast<double>(first_kept->tokens[side]) / first_kept->kept; };
  row.push_back(fmt::format("{:.1f} / {:.1f}", mean_length(0), mean_length(1)));
  if (splits[Split::train].kept == 0) row.emplace_back("zero-shot");
  return row;
}

/// The first column is aligned to the left, the others to the right.
std::string format_table(const std::vector<Row>& rows) {
  std::vector<size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string table;
  for (const Row& row : rows) {
    table += fmt::format("{:<{}}", row[0], widths[0]);
    for (size_t i = 1; i < row.size(); ++i) table += fmt::format("  {:>{}}", row[i], widths[i]);
    table += '\n';
  }
  return table;
}

}  // namespace

Dropped& Dropped::operator+=(const Dropped& other) {
  empty += other.empty;
  too_long += other.too_long;
  invalid += other.invalid;
  return *this;
}

std::string format_report(const PrepareReport& report) {
  std::vector<Row> rows{{"pair", "train", "dev", "test", "dropped: empty", "too long", "not UTF-8", "tokens/sentence"}};
  PerSplit<SplitReport> total;
  for (const PairReport& pair : report.pairs) {
    rows.push_back(format_row(pair.languages[0] + '-' + pair.languages[1], pair.splits));
    for (const Split split : kSplits) {
      total[split].kept += pair.splits[split].kept;
      total[split].dropped += pair.splits[split].dropped;
      total[split].tokens[0] += pair.splits[split].tokens[0] + pair.splits[split].tokens[1];
    }
  }
  rows.push_back(format_row("total", total));
  // The sides of different pairs have no common mean length.
  rows.back().resize(rows.front().size() - 1);
  return fmt::format("{}{} languages, {} pieces, {} training tokens\n", format_table(rows), report.languages,
                     report.pieces, total[Split::train].tokens[0]);
}

}  // namespace gourmet
