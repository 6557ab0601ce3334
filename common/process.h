#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace gourmet {

/// Files for a child's standard streams. An empty path leaves the stream as ours.
struct Redirections {
  std::filesystem::path input;
  std::filesystem::path output;
  std::filesystem::path errors;
};

/// A child process, started with no shell. It is told to end when the object, or this process, goes away.
class Process {
 public:
  explicit Process(const std::vector<std::string>& command, const Redirections& redirections = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t id() const { return id_; }
  void signal(int number) const;
  bool running();
  /// The exit status, or 128 plus the signal that ended it.
  int wait();

 private:
  void reap(int options);

  pid_t id_;
  std::optional<int> status_;
};

std::string this_host();

/// The folder of the running program.
std::filesystem::path program_folder();

}  // namespace gourmet
