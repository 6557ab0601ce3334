#pragma once

#include <filesystem>
#include <string>

#include "common/errors.h"

/// Messages for people. They go to standard error, and to the run's log file once one is attached.
namespace gourmet::log {

enum class Level { info, warning, error };

void write(Level level, const std::string& message);

/// Also appends every message, with the time, to a file.
void attach_file(const std::filesystem::path& path);

/// Drops informative messages: all ranks but the first would only repeat them.
void silence_info();

/// Whether standard error shows on a terminal, directly or through the launcher that `gourmet train` starts.
bool on_terminal();

/// Rewrites the terminal's last line, which stays below later messages. An empty text removes it.
void set_status_line(const std::string& text);

/// A line for the log file that a terminal, which has the status line instead, does not show.
void write_progress(const std::string& message);

template <class... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::info, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void warn(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::warning, fmt::format(format, std::forward<Args>(args)...));
}

/// Prints a failure: a UserError as it is, anything else as an internal error.
void failure(const std::exception& error, const std::string& prefix = {});

/// Set for the ranks by a launcher whose own standard error is a terminal: mpirun hands them a pipe.
inline constexpr const char* kTerminalVariable = "GOURMET_TERMINAL";

}  // namespace gourmet::log
