#include "launch/input_lines.h"

#include <poll.h>
#include <unistd.h>

#include <cstring>

#include "common/errors.h"

namespace gourmet {

void InputLines::read_more() {
  std::string bytes(1 << 16, '\0');
  const ssize_t count = TEMP_FAILURE_RETRY(read(STDIN_FILENO, bytes.data(), bytes.size()));
  if (count < 0) throw UserError("cannot read the input: {}", std::strerror(errno));
  bytes.resize(count);
  ended_ = bytes.empty();
  if (!transcoder_) transcoder_.emplace(bytes, encoding_);
  unread_ += transcoder_->convert(bytes);
  if (ended_ && !unread_.empty() && unread_.back() != '\n') unread_ += '\n';
}

std::vector<std::string> InputLines::next(size_t most) {
  std::vector<std::string> lines;
  size_t begin = 0;
  for (size_t searched = 0; lines.size() < most;) {
    if (const size_t end = unread_.find('\n', searched); end != std::string::npos) {
      lines.push_back(unread_.substr(begin, end - begin));
      searched = begin = end + 1;
      continue;
    }
    pollfd input{STDIN_FILENO, POLLIN, 0};
    if (ended_ || (!lines.empty() && poll(&input, 1, 0) == 0)) break;
    searched = unread_.size();
    read_more();
  }
  unread_.erase(0, begin);
  return lines;
}

}  // namespace gourmet
