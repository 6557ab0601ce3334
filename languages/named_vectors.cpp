#include "languages/named_vectors.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "common/errors.h"
#include "data/cleaning.h"
#include "data/formats/line_reader.h"

namespace gourmet {

std::optional<int64_t> NamedVectors::find(std::string_view name) const {
  const auto found = std::ranges::find(names, name);
  return found != names.end() ? std::optional(found - names.begin()) : std::nullopt;
}

NamedVectors NamedVectors::only(const std::vector<std::string>& wanted) const {
  std::vector<int64_t> rows;
  for (const std::string& name : wanted) {
    if (!find(name)) throw UserError("there is no vector for '{}'; choose from: {}", name, fmt::join(names, ", "));
    rows.push_back(*find(name));
  }
  return {wanted, values.index_select(0, upload(rows, at::kCPU))};
}

Tensor NamedVectors::cosine_distances() const {
  const Tensor unit = unit_rows(values);
  return unit.mm(unit.t()).neg().add(1).clamp_min(0).fill_diagonal_(0);
}

Tensor unit_rows(const Tensor& rows) { return rows.div(rows.norm(2, {1}, true).clamp_min(1e-30)); }

NamedVectors read_word2vec(const fs::path& path, size_t most_names,
                           const std::function<bool(std::string_view)>& keeps) {
  NamedVectors vectors;
  std::set<std::string> seen;
  std::vector<double> numbers;
  std::optional<size_t> promised;
  size_t dimensions = 0;
  size_t lines = 0;
  LineReader reader({path}, {}, kMaxRecordBytes);
  const auto refuse = [&](std::string_view fault) {
    throw UserError("{}, line {}: {}; it is read as word2vec text, with a name and its numbers on each line", path,
                    reader.lines(), fault);
  };
  while (const std::optional<std::string_view> line = reader.next()) {
    if (!is_utf8(*line) || line->size() > kMaxRecordBytes) refuse("this is no UTF-8 text, or too long");
    // A word may have any other kind of space in it.
    const std::vector<std::string_view> cells = absl::StrSplit(*line, absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
    if (cells.empty()) continue;
    if (size_t count = 0; dimensions == 0 && cells.size() == 2 && absl::SimpleAtoi(cells[0], &count) &&
                          absl::SimpleAtoi(cells[1], &dimensions)) {
      promised = count;
      continue;
    }
    if (dimensions == 0) dimensions = std::max<size_t>(cells.size() - 1, 1);
    if (cells.size() - 1 != dimensions)
      refuse(fmt::format("it has {} numbers, and not {}", cells.size() - 1, dimensions));
    ++lines;
    if (keeps && !keeps(cells[0])) continue;
    if (!seen.emplace(cells[0]).second) refuse(fmt::format("'{}' comes twice", cells[0]));
    if (seen.size() > most_names) throw UserError("{} has more than {} vectors; give fewer", path, most_names);
    vectors.names.emplace_back(cells[0]);
    for (const std::string_view cell : std::span(cells).subspan(1)) {
      if (!absl::SimpleAtod(cell, &numbers.emplace_back()) || !std::isfinite(numbers.back()))
        refuse(fmt::format("'{}' is no number", cell));
    }
  }
  if (lines == 0) refuse("there is no vector");
  if (promised && *promised != lines) refuse(fmt::format("it ends after {} of {} vectors", lines, *promised));
  vectors.values = upload(numbers, at::kCPU).view({std::ssize(seen), static_cast<int64_t>(dimensions)});
  return vectors;
}

std::string to_word2vec(const NamedVectors& vectors) {
  std::string text = fmt::format("{} {}\n", vectors.names.size(), vectors.values.size(1));
  for (int64_t i = 0; i < std::ssize(vectors.names); ++i)
    text += fmt::format("{} {}\n", vectors.names[i], fmt::join(download<float>(vectors.values[i]), " "));
  return text;
}

}  // namespace gourmet
