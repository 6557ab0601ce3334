#include "common/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <unistd.h>

#include <cstdlib>
#include <mutex>

namespace gourmet::log {
namespace {

constexpr const char* kClearLine = "\r\033[K";

struct Output {
  std::mutex mutex;
  std::unique_ptr<spdlog::logger> file;
  std::string status_line;
  bool show_info = true;
};

Output& output() {
  static Output instance;
  return instance;
}

void emit(const std::string& line, bool to_standard_error) {
  Output& out = output();
  const std::scoped_lock lock(out.mutex);
  if (out.file) out.file->info("{}", line);
  if (to_standard_error) {
    std::fputs(fmt::format("{}{}\n{}", out.status_line.empty() ? "" : kClearLine, line, out.status_line).c_str(),
               stderr);
  }
}

}  // namespace

void write(Level level, const std::string& message) {
  if (level == Level::info && !output().show_info) return;
  emit((level == Level::info ? "" : level == Level::warning ? "warning: " : "error: ") + message, true);
}

void write_progress(const std::string& message) {
  if (output().show_info) emit(message, !on_terminal());
}

void attach_file(const std::filesystem::path& path) {
  auto file = std::make_unique<spdlog::logger>("", std::make_shared<spdlog::sinks::basic_file_sink_st>(path.string()));
  file->set_pattern("%Y-%m-%d %H:%M:%S %v");
  file->flush_on(spdlog::level::info);
  const std::scoped_lock lock(output().mutex);
  output().file = std::move(file);
}

void silence_info() { output().show_info = false; }

bool on_terminal() {
  static const bool terminal = isatty(STDERR_FILENO) != 0 || std::getenv(kTerminalVariable) != nullptr;
  return terminal;
}

void set_status_line(const std::string& text) {
  Output& out = output();
  const std::scoped_lock lock(out.mutex);
  if (!on_terminal() || !out.show_info || text == out.status_line) return;
  out.status_line = text;
  std::fputs((kClearLine + text).c_str(), stderr);
}

void failure(const std::exception& error, const std::string& prefix) {
  set_status_line("");
  const bool users = dynamic_cast<const UserError*>(&error) != nullptr ||
                     dynamic_cast<const std::filesystem::filesystem_error*>(&error) != nullptr;
  write(Level::error, fmt::format("{}{}{}", prefix, users ? "" : "internal fault: ", error.what()));
}

}  // namespace gourmet::log
