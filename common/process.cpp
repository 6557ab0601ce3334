#include "common/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "common/errors.h"

namespace gourmet {
namespace {

constexpr int kCannotStart = 127;

void redirect(const std::filesystem::path& path, int flags, int stream) {
  if (!path.empty() && dup2(open(path.c_str(), flags | O_CLOEXEC, 0666), stream) < 0) _exit(kCannotStart);
}

}  // namespace

Process::Process(const std::vector<std::string>& command, const Redirections& redirections) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& argument : command) arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);
  id_ = fork();
  if (id_ < 0) throw UserError("cannot start {}: {}", command[0], std::strerror(errno));
  if (id_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  redirect(redirections.input, O_RDONLY, STDIN_FILENO);
  redirect(redirections.output, O_WRONLY | O_CREAT | O_APPEND, STDOUT_FILENO);
  redirect(redirections.errors, O_WRONLY | O_CREAT | O_APPEND, STDERR_FILENO);
  execvp(arguments[0], arguments.data());
  std::perror(arguments[0]);
  _exit(kCannotStart);
}

Process::~Process() {
  signal(SIGTERM);
  signal(SIGCONT);
  wait();
}

void Process::signal(int number) const {
  if (!status_) kill(id_, number);
}

void Process::reap(int options) {
  int status = 0;
  if (!status_ && TEMP_FAILURE_RETRY(waitpid(id_, &status, options)) != 0) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
}

bool Process::running() {
  reap(WNOHANG);
  return !status_;
}

int Process::wait() {
  reap(0);
  return *status_;
}

std::filesystem::path program_folder() { return std::filesystem::read_symlink("/proc/self/exe").parent_path(); }

std::string this_host() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size());
  return name.data();
}

}  // namespace gourmet
