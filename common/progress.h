#pragma once

#include <cstdint>
#include <string>

#include "common/stopwatch.h"

namespace gourmet {

/// A bar with the time left on a terminal; a plain line now and then in a log. For one thread at a time.
class Progress {
 public:
  /// `done` is the work finished before this process began, which does not count towards the speed.
  Progress(std::string label, int64_t total, int64_t done = 0);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void update(int64_t done, const std::string& detail = {});

 private:
  std::string label_;
  int64_t total_;
  int64_t done_at_start_;
  Stopwatch elapsed_;
  Stopwatch since_bar_;
  Stopwatch since_line_;
};

/// "45s", "3m05s", "2h10m".
std::string format_duration(double seconds);

}  // namespace gourmet
