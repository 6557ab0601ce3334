#include "data/formats/pair_writer.h"

#include <algorithm>
#include <cstring>
#include <fstream>

#include "common/errors.h"
#include "data/cleaning.h"
#include "data/inputs.h"

namespace gourmet {

void PairWriter::find_routes(std::span<const Cell> cells) {
  std::map<std::string, size_t> places;
  languages_.clear();
  for (size_t i = 0; i < cells.size(); ++i) places.emplace(languages_.emplace_back(cells[i].language), i);
  require_few_languages(places.size(), 0);
  routes_.clear();
  for (auto first = places.begin(); first != places.end(); ++first) {
    for (auto second = std::next(first); second != places.end(); ++second) {
      if (!options_.wants(first->first, second->first)) continue;
      routes_.push_back({{first->second, second->second}, &unwritten_[{first->first, second->first}]});
    }
  }
  require_few_languages(0, unwritten_.size());
}

void PairWriter::add(std::span<const Cell> cells, int64_t line) {
  constexpr size_t kMostUnwrittenBytes = 8 << 20;
  if (!std::ranges::equal(cells, languages_, {}, &Cell::language)) find_routes(cells);
  if (!std::ranges::all_of(cells, is_utf8, &Cell::text)) {
    not_utf8_.add(line);
    return add_invalid();
  }
  for (const Route& route : routes_) {
    for (const int side : {0, 1}) {
      const std::string_view text = cells[route.cells[side]].text.substr(0, kMaxLineBytes + 1);
      std::string& lines = ((*route.unwritten)[side] += text);
      if (text.contains('\n')) std::replace(lines.end() - text.size(), lines.end(), '\n', ' ');
      lines += '\n';
      unwritten_bytes_ += text.size() + 1;
    }
  }
  if (unwritten_bytes_ > kMostUnwrittenBytes) flush();
}

void PairWriter::add_invalid() {
  for (const Route& route : routes_) {
    for (std::string& lines : *route.unwritten) lines.append(kInvalidRecord) += '\n';
  }
}

void PairWriter::flush() {
  for (auto& [languages, texts] : unwritten_) {
    for (const int side : {0, 1}) {
      if (texts[side].empty()) continue;
      const fs::path path = folder_ / fmt::format("{}.{}.{}", languages[0], languages[1], languages[side]);
      // A first sentence must not pass for the mark of a compression.
      if (!fs::exists(path)) texts[side].insert(0, "\uFEFF");
      if (!(std::ofstream(path, std::ios::app) << texts[side]).flush()) {
        throw UserError("cannot write {}: {}", path, std::strerror(errno));
      }
      std::string().swap(texts[side]);
    }
  }
  unwritten_bytes_ = 0;
}

std::vector<std::string> PairWriter::finish(const std::string& file, int64_t lines) {
  std::vector<std::string> warnings;
  not_utf8_.judge(file, lines, warnings);
  flush();
  return warnings;
}

}  // namespace gourmet
