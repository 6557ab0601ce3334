#include "data/pair_reader.h"

#include <algorithm>
#include <utility>

#include "common/errors.h"
#include "data/cleaning.h"

namespace gourmet {
namespace {

/// A file with more invalid lines than both of these allow is taken to be in another encoding.
constexpr int64_t kFewInvalidLines = 3;
constexpr int64_t kLinesPerInvalidLine = 20;

}  // namespace

class PairReader::Side : public LineReader {
 public:
  using LineReader::LineReader;

  bool check_utf8(std::string_view line) {
    if (is_utf8(line)) return true;
    if (invalid_lines_++ == 0) first_invalid_line_ = lines();
    return false;
  }

  /// Reads to the end from `line` on, and says whether it met any text.
  bool has_more_text(std::optional<std::string_view> line) {
    bool found = false;
    for (; line; line = next()) found = found || !is_blank_text(*line);
    return found;
  }

  void judge_encoding(std::vector<std::string>& warnings) const {
    if (invalid_lines_ == 0) return;
    const std::string finding = fmt::format("{} is not UTF-8 in {} of its {} lines, first in line {}", path(),
                                            invalid_lines_, lines(), first_invalid_line_);
    if (invalid_lines_ > std::min(std::max(kFewInvalidLines, lines() / kLinesPerInvalidLine), lines() / 2)) {
      throw UserError("{}; convert it from its encoding, for example with `iconv -f WINDOWS-1252 -t UTF-8`", finding);
    }
    warnings.push_back(finding + "; those pairs are dropped");
  }

 private:
  int64_t invalid_lines_ = 0;
  int64_t first_invalid_line_ = 0;
};

PairReader::PairReader(std::vector<FilePair> files, ReadObserver observer)
    : files_(std::move(files)), observer_(std::move(observer)) {}

PairReader::~PairReader() = default;

std::optional<LinePair> PairReader::next() {
  while (sides_[0] || open_next_files()) {
    const std::array lines{sides_[0]->next(), sides_[1]->next()};
    if (!lines[0] || !lines[1]) {
      finish_files(lines);
    } else if (const LinePair pair{*lines[0], *lines[1]}; is_usable(pair)) {
      return pair;
    }
  }
  return std::nullopt;
}

bool PairReader::open_next_files() {
  if (files_opened_ == files_.size()) return false;
  for (const int side : {0, 1}) sides_[side] = std::make_unique<Side>(files_[files_opened_][side], observer_);
  ++files_opened_;
  blank_run_ = 0;
  return true;
}

void PairReader::finish_files(const std::array<std::optional<std::string_view>, 2>& last_lines) {
  bool unequal = false;
  for (const int side : {0, 1}) {
    unequal |= sides_[side]->has_more_text(last_lines[side]);
    sides_[side]->judge_encoding(warnings_);
  }
  if (unequal) {
    throw UserError("{} has {} lines but {} has {}; the two sides of a pair must match line by line", sides_[0]->path(),
                    sides_[0]->lines(), sides_[1]->path(), sides_[1]->lines());
  }
  sides_ = {};
}

bool PairReader::is_usable(const LinePair& lines) {
  if (std::max(lines[0].size(), lines[1].size()) > kMaxLineBytes) {
    ++dropped_.too_long;
    return false;
  }
  const auto blank_sides = std::ranges::count_if(lines, is_blank_text);
  if (blank_sides == 2) {
    ++blank_run_;
    return false;
  }
  dropped_.empty += std::exchange(blank_run_, 0);
  const std::array valid{sides_[0]->check_utf8(lines[0]), sides_[1]->check_utf8(lines[1])};
  if (!valid[0] || !valid[1]) {
    ++dropped_.invalid;
    return false;
  }
  dropped_.empty += blank_sides;
  return blank_sides == 0;
}

}  // namespace gourmet
