#include "data/formats/line_reader.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "common/errors.h"

namespace gourmet {
namespace {

using namespace std::string_view_literals;

/// Without a byte-order mark, UTF-16 can be valid UTF-8, and its zero bytes would pass for white space.
bool is_utf16(std::string_view opening) {
  return (opening.contains("\n\0"sv) || opening.contains("\0\n"sv)) &&
         std::ranges::count(opening, '\0') > std::ssize(opening) / 16 + 2;
}

bool ends_lines_with_cr(std::string_view opening) {
  return !opening.contains('\n') && std::ranges::count(opening, '\r') > 1;
}

}  // namespace

LineReader::LineReader(const TextFile& file, ReadObserver observer, size_t longest)
    : name_(file.name), longest_(longest), stream_(file, std::move(observer)), unread_(stream_.next()) {
  if (is_utf16(unread_)) {
    throw UserError("{} is UTF-16 with no byte-order mark; give --encoding UTF-16LE or UTF-16BE", name_);
  }
  if (ends_lines_with_cr(unread_)) {
    throw UserError("{} ends its lines with CR alone, but only LF ends a line; convert it with `tr '\\r' '\\n'`",
                    name_);
  }
  if (unread_.starts_with("\uFEFF")) unread_.remove_prefix(3);
}

std::optional<std::string_view> LineReader::next() {
  joined_.clear();
  const auto join = [&](std::string_view part) { joined_ += part.substr(0, longest_ + 1 - joined_.size()); };
  size_t end = 0;
  while ((end = unread_.find('\n')) == std::string_view::npos) {
    join(unread_);
    unread_ = stream_.next();
    if (unread_.empty()) break;
  }
  if (unread_.empty() && joined_.empty()) return std::nullopt;
  const std::string_view line = unread_.substr(0, end);
  unread_.remove_prefix(std::min(line.size() + 1, unread_.size()));
  ++lines_;
  if (joined_.empty()) return line;
  join(line);
  return joined_;
}

InvalidLines InvalidLines::not_utf8() {
  return {"is not UTF-8", "name its encoding, for example with --encoding windows-1252"};
}

void InvalidLines::add(int64_t line) {
  constexpr int64_t kMostListed = 20;
  if (count_++ < kMostListed) first_.push_back(line);
}

void InvalidLines::judge(const std::string& file, int64_t lines, std::vector<std::string>& warnings) const {
  constexpr int64_t kFew = 3;
  constexpr int64_t kLinesPerInvalidLine = 20;
  if (count_ == 0) return;
  const std::string finding = fmt::format("{} {} in {} of its {} lines", file, fault_, count_, lines);
  if (count_ > std::min(std::max(kFew, lines / kLinesPerInvalidLine), lines / 2)) {
    throw UserError("{}, first in line {}; {}", finding, first_[0], cure_);
  }
  warnings.push_back(fmt::format("{}, which are dropped: line {}{}", finding, fmt::join(first_, ", "),
                                 count_ > std::ssize(first_) ? " and more" : ""));
}

}  // namespace gourmet
