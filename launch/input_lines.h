#pragma once

#include <optional>
#include <vector>

#include "data/formats/transcoder.h"

namespace gourmet {

/// Standard input as lines of UTF-8, without ever waiting for more than one.
class InputLines {
 public:
  explicit InputLines(std::string encoding) : encoding_(std::move(encoding)) {}

  /// Waits for a line, then takes up to `most` that have already come. Empty at the end.
  std::vector<std::string> next(size_t most);

 private:
  void read_more();

  std::string encoding_;
  std::optional<Transcoder> transcoder_;
  std::string unread_;
  bool ended_ = false;
};

}  // namespace gourmet
