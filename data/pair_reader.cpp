#include "data/pair_reader.h"

#include <algorithm>
#include <utility>

#include "common/errors.h"
#include "data/cleaning.h"
#include "data/formats/pair_writer.h"

namespace gourmet {

class PairReader::Side : public LineReader {
 public:
  Side(const TextFile& file, const ReadObserver& observer, const Transliteration& how) : LineReader(file, observer) {
    if (how.changes_text()) transliterator_ = Transliterator::forward(how);
  }

  std::optional<std::string_view> next_rewritten() {
    const std::optional<std::string_view> line = next();
    if (!transliterator_ || !line || line->size() > kMaxLineBytes || !is_utf8(*line)) return line;
    return rewritten_ = (*transliterator_)(*line);
  }

  bool check_utf8(std::string_view line) {
    if (is_utf8(line)) return true;
    if (line != kInvalidRecord) invalid_.add(lines());
    return false;
  }

  /// Reads to the end from `line` on, and says whether it met any text.
  bool has_more_text(std::optional<std::string_view> line) {
    bool found = false;
    for (; line; line = next()) found = found || !is_blank_text(*line);
    return found;
  }

  void judge_encoding(std::vector<std::string>& warnings) const { invalid_.judge(name(), lines(), warnings); }

 private:
  InvalidLines invalid_ = InvalidLines::not_utf8();
  std::optional<Transliterator> transliterator_;
  std::string rewritten_;
};

PairReader::PairReader(const PairInput& input, Split split, ReadObserver observer)
    : input_(input), files_(input.files[split]), side_count_(input.sides()), observer_(std::move(observer)) {}

PairReader::~PairReader() = default;

std::optional<LinePair> PairReader::next() {
  while (sides_[0] || open_next_files()) {
    const std::array lines{sides_[0]->next_rewritten(),
                           sides_[1] ? sides_[1]->next_rewritten() : std::optional<std::string_view>("")};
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
  for (int side = 0; side < side_count_; ++side)
    sides_[side] = std::make_unique<Side>(files_[files_opened_][side], observer_, input_.transliterations[side]);
  ++files_opened_;
  blank_run_ = 0;
  return true;
}

void PairReader::finish_files(const std::array<std::optional<std::string_view>, 2>& last_lines) {
  bool unequal = false;
  for (int side = 0; side < side_count_; ++side) {
    unequal |= sides_[side]->has_more_text(last_lines[side]);
    sides_[side]->judge_encoding(warnings_);
  }
  if (unequal) {
    throw UserError("{} has {} lines but {} has {}; the two sides of a pair must match line by line", sides_[0]->name(),
                    sides_[0]->lines(), sides_[1]->name(), sides_[1]->lines());
  }
  sides_ = {};
}

bool PairReader::is_usable(const LinePair& lines) {
  ++lines_;
  if (std::max(lines[0].size(), lines[1].size()) > kMaxLineBytes) {
    dropped_.add(Cause::too_long);
    return false;
  }
  const auto blank_sides = std::ranges::count_if(lines, is_blank_text);
  if (blank_sides == 2) {
    ++blank_run_;
    return false;
  }
  dropped_.add(Cause::empty, std::exchange(blank_run_, 0));
  const std::array valid{sides_[0]->check_utf8(lines[0]), !sides_[1] || sides_[1]->check_utf8(lines[1])};
  if (!valid[0] || !valid[1]) {
    dropped_.add(Cause::invalid);
    return false;
  }
  const bool has_gap = side_count_ == 2 && blank_sides == 1;
  dropped_.add(Cause::empty, has_gap);
  return !has_gap;
}

}  // namespace gourmet
