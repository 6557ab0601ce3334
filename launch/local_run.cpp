#include "launch/local_run.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <list>

#include "common/log.h"
#include "common/process.h"
#include "models/hardware.h"
#include "worker/pause.h"
#include "worker/run_setup.h"

namespace gourmet {
namespace {

/// Preloads the plug-in that keeps mpirun on loopback into the processes that start while it lives.
class LoopbackPreload {
 public:
  LoopbackPreload() {
    if (const char* preloaded = std::getenv("LD_PRELOAD")) before = preloaded;
    const fs::path plugin = program_folder().parent_path() / "lib/libgourmet_loopback.so";
    // The variable cannot hold a path with a space. So it names a descriptor, which stays open.
    static const int descriptor = open(plugin.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) throw UserError("cannot read {}; keep Gourmet's bin and lib folders side by side", plugin);
    setenv("LD_PRELOAD", fmt::format("/proc/{}/fd/{}", getpid(), descriptor).c_str(), 1);
  }
  LoopbackPreload(const LoopbackPreload&) = delete;
  LoopbackPreload& operator=(const LoopbackPreload&) = delete;
  ~LoopbackPreload() { setenv("LD_PRELOAD", before.c_str(), 1); }

  std::string before;
};

}  // namespace

void train_locally(RunArguments run, int ranks, int pool) {
  // Checked here, a mistake is reported once, before anything starts.
  const Config config = RunSetup(run.file, run.overrides).config;
  const int gpus = gpu_count(config.device());
  if (ranks == 0) ranks = std::max(gpus - pool, 1);
  if (gpus > 0 && ranks > gpus)
    throw UserError("{} ranks need as many GPUs, but this host has {}; lower --ranks", ranks, gpus);
  if (pool > 0) {
    // One forward pass for half the pairs is about a sixth of the work of training on them all.
    const int pool_threads =
        config.pool().has_threads() ? config.pool().threads() : std::max(available_cores() / (6 * pool), 1);
    run.overrides.push_back(fmt::format("pool.threads={}", pool_threads));
    if (!config.has_threads()) {
      run.overrides.push_back(
          fmt::format("threads={}", std::max((available_cores() - pool * pool_threads) / ranks, 1)));
    }
  }
  const std::string worker = program_folder() / "gourmet-worker";
  const auto with_run = [&](std::vector<std::string> command) {
    // An absolute path cannot be taken for an option, or for mpirun's `:`.
    command.push_back(fs::absolute(run.file));
    command.insert(command.end(), run.overrides.begin(), run.overrides.end());
    return command;
  };

  // UCX patches the memory allocator when it loads, which takes a while, and one host never uses it.
  setenv("UCX_MEM_EVENTS", "no", 0);
  if (log::on_terminal()) setenv(log::kTerminalVariable, "1", 1);
  std::optional<LoopbackPreload> preload(std::in_place);
  // The ranks do without it: a pool on another host may ask their coordinator to listen there.
  Process trainers(with_run({program_folder() / "mpirun", "-x", "LD_PRELOAD=" + preload->before, "--allow-run-as-root",
                             "--oversubscribe", "--bind-to", "none", "--stdin", "none", "--host",
                             fmt::format("localhost:{}", ranks), "-n", std::to_string(ranks), worker}));
  preload.reset();
  std::list<Process> pool_workers;
  for (int i = 0; i < pool; ++i)
    pool_workers.emplace_back(with_run({worker, "--backtranslate", "--gpu", std::to_string(ranks + i)}));
  static std::atomic<pid_t> launcher;
  launcher = trainers.id();
  std::signal(SIGUSR1, [](int number) { kill(launcher, number); });
  if (const int status = trainers.wait()) {
    if (status != 1 && status != kPausedStatus)
      log::write(log::Level::error, fmt::format("the ranks ended with status {}; the same command resumes", status));
    throw CLI::RuntimeError(status);
  }
}

}  // namespace gourmet
