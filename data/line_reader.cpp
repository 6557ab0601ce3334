#include "data/line_reader.h"

#include <zlib.h>

#include <algorithm>
#include <cstring>

#include "common/errors.h"

namespace gourmet {
namespace {

using namespace std::string_view_literals;

constexpr size_t kBufferBytes = 4 * kMaxLineBytes;

/// Without a byte-order mark, UTF-16 can be valid UTF-8, and its zero bytes would pass for white space.
bool is_utf16(std::string_view opening) {
  if (opening.starts_with("\xFF\xFE") || opening.starts_with("\xFE\xFF")) return true;
  return (opening.find("\n\0"sv) != std::string_view::npos || opening.find("\0\n"sv) != std::string_view::npos) &&
         std::ranges::count(opening, '\0') > std::ssize(opening) / 16 + 2;
}

bool ends_lines_with_cr(std::string_view opening) {
  return opening.find('\n') == std::string_view::npos && std::ranges::count(opening, '\r') > 1;
}

}  // namespace

LineReader::LineReader(fs::path path, ReadObserver observer)
    : path_(std::move(path)),
      observer_(std::move(observer)),
      file_(gzopen(path_.c_str(), "rbe"), gzclose),
      buffer_(kBufferBytes, '\0') {
  if (!file_) throw UserError("cannot read {}: {}", path_, std::strerror(errno));
  gzbuffer(file_.get(), kMaxLineBytes);
  refill();
  check_opening();
}

void LineReader::check_opening() const {
  if (is_utf16(unread_)) {
    throw UserError("{} is UTF-16, not UTF-8; convert it with `iconv -f UTF-16 -t UTF-8`", path_);
  }
  if (ends_lines_with_cr(unread_)) {
    throw UserError("{} ends its lines with CR alone, but only LF ends a line; convert it with `tr '\\r' '\\n'`",
                    path_);
  }
}

bool LineReader::refill() {
  const size_t kept = std::min(unread_.size(), kMaxLineBytes + 1);
  if (kept > 0) std::memmove(buffer_.data(), unread_.data(), kept);
  const int count = gzread(file_.get(), buffer_.data() + kept, buffer_.size() - kept);
  // A truncated file is not a failed read: it shows only here.
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) throw UserError("cannot read {}: {}", path_, std::strerror(errno));
  if (status != Z_OK) throw UserError("{} is a truncated or damaged gzip file; copy or download it again", path_);
  unread_ = {buffer_.data(), kept + count};

  const int64_t offset = gzoffset(file_.get());
  observer_(offset - bytes_from_disk_);
  bytes_from_disk_ = offset;
  return count > 0;
}

std::optional<std::string_view> LineReader::next() {
  size_t end = unread_.find('\n');
  while (end == std::string_view::npos && refill()) end = unread_.find('\n');
  if (unread_.empty()) return std::nullopt;
  const std::string_view line = unread_.substr(0, end);
  unread_.remove_prefix(std::min(line.size() + 1, unread_.size()));
  ++lines_;
  return line;
}

}  // namespace gourmet
