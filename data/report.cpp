#include "data/report.h"

#include <fmt/format.h>

#include <algorithm>

#include "data/cleaning.h"

namespace gourmet {
namespace {

using Row = std::vector<std::string>;

Dropped dropped_in(const PerSplit<SplitReport>& splits) {
  Dropped dropped;
  for (const SplitReport& split : splits.values) dropped += split.dropped;
  return dropped;
}

std::string title_of(const PairReport& pair) {
  return pair.languages[1].empty() ? pair.languages[0] : pair.languages[0] + '-' + pair.languages[1];
}

std::string shortened(std::string_view sentence) {
  constexpr int kCharacters = 60;
  size_t end = 0;
  for (int i = 0; i < kCharacters && end < sentence.size(); ++i) next_character(sentence, end);
  return fmt::format("{}{}", sentence.substr(0, end), end < sentence.size() ? "..." : "");
}

/// Each cause's examples come from as many pairs as can be.
std::string format_examples(const std::vector<PairReport>& pairs) {
  std::string text;
  for (size_t cause = 0; cause < kCauseNames.size(); ++cause) {
    size_t shown = 0;
    for (size_t i = 0; i < Dropped::kExamples; ++i) {
      for (const PairReport& pair : pairs) {
        const std::vector<std::string>& examples = pair.splits[Split::train].dropped.examples.at(cause);
        if (i >= examples.size() || shown++ >= Dropped::kExamples) continue;
        text += fmt::format("dropped, {}, {}: {}\n", kCauseNames.at(cause), title_of(pair), examples[i]);
      }
    }
  }
  return text.empty() ? text : text + '\n';
}

Row format_row(const PairReport& pair, const std::vector<size_t>& causes) {
  const PerSplit<SplitReport>& splits = pair.splits;
  Row row{title_of(pair)};
  for (const SplitReport& split : splits.values) row.push_back(split.kept > 0 ? std::to_string(split.kept) : "-");
  const Dropped dropped = dropped_in(splits);
  for (const size_t cause : causes) row.push_back(std::to_string(dropped.counts.at(cause)));
  const auto first_kept = std::ranges::find_if(splits.values, [](const SplitReport& split) { return split.kept > 0; });
  if (first_kept == splits.values.end()) return row;
  const auto mean_length = [&](int side) { return static_cast<double>(first_kept->tokens[side]) / first_kept->kept; };
  row.push_back(fmt::format("{:.1f}", mean_length(0)));
  if (pair.languages[1].empty()) return row;
  row.back() += fmt::format(" / {:.1f}", mean_length(1));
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

void Dropped::add(Cause cause, const std::array<std::string_view, 2>& sentences) {
  add(cause);
  std::vector<std::string>& kept = examples.at(static_cast<size_t>(cause));
  if (kept.size() == kExamples) return;
  kept.push_back(shortened(sentences[0]) + (sentences[1].empty() ? "" : " | " + shortened(sentences[1])));
}

Dropped& Dropped::operator+=(const Dropped& other) {
  std::ranges::transform(counts, other.counts, counts.begin(), std::plus());
  return *this;
}

std::string format_report(const PrepareReport& report) {
  PairReport total{{"total", ""}};
  for (const PairReport& pair : report.pairs) {
    for (const Split split : kSplits) {
      total.splits[split].kept += pair.splits[split].kept;
      total.splits[split].dropped += pair.splits[split].dropped;
      total.splits[split].tokens[0] += pair.splits[split].tokens[0] + pair.splits[split].tokens[1];
    }
  }
  std::vector<Row> rows{{"pair", "train", "dev", "test"}};
  std::vector<size_t> causes;
  for (size_t cause = 0; cause < kCauseNames.size(); ++cause) {
    if (static_cast<Cause>(cause) >= Cause::overlap && dropped_in(total.splits).counts.at(cause) == 0) continue;
    causes.push_back(cause);
    rows[0].push_back(fmt::format("{}{}", cause == 0 ? "dropped: " : "", kCauseNames.at(cause)));
  }
  rows[0].emplace_back("tokens/sentence");
  for (const PairReport& pair : report.pairs) rows.push_back(format_row(pair, causes));
  rows.push_back(format_row(total, causes));
  // The sides of different pairs have no common mean length.
  rows.back().resize(rows.front().size() - 1);
  return fmt::format("{}{}{} languages, {} pieces, {} training tokens\n", format_examples(report.pairs),
                     format_table(rows), report.languages, report.pieces, total.splits[Split::train].tokens[0]);
}

}  // namespace gourmet
