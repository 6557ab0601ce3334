#include "common/progress.h"

#include <algorithm>

#include "common/log.h"

namespace gourmet {
namespace {

constexpr double kSecondsBetweenBars = 0.1;
constexpr double kSecondsBetweenLines = 15;
constexpr int kBarWidth = 12;

}  // namespace

Progress::Progress(std::string label, int64_t total, int64_t done)
    : label_(std::move(label)), total_(std::max<int64_t>(total, 1)), done_at_start_(done) {}

Progress::~Progress() { log::set_status_line(""); }

void Progress::update(int64_t done, const std::string& detail) {
  if (since_bar_.seconds() < kSecondsBetweenBars) return;
  since_bar_.restart();
  done = std::min(done, total_);
  const double seconds_left = elapsed_.seconds() * (total_ - done) / std::max<int64_t>(done - done_at_start_, 1);
  const std::string text = fmt::format("{}%  {}{}{} left", 100 * done / total_, detail, detail.empty() ? "" : "  ",
                                       format_duration(seconds_left));
  // Wrapping is off while the line is written, so that a narrow terminal cuts it and can still rewrite it.
  log::set_status_line(fmt::format("\033[?7l{} [{:<{}}] {}\033[?7h", label_,
                                   std::string(kBarWidth * done / total_, '#'), kBarWidth, text));
  if (since_line_.seconds() >= kSecondsBetweenLines) {
    since_line_.restart();
    log::write_progress(fmt::format("{} {}", label_, text));
  }
}

std::string format_duration(double seconds) {
  const auto whole = static_cast<int64_t>(seconds);
  if (whole < 60) return fmt::format("{}s", whole);
  if (whole < 3600) return fmt::format("{}m{:02}s", whole / 60, whole % 60);
  return fmt::format("{}h{:02}m", whole / 3600, whole / 60 % 60);
}

}  // namespace gourmet
