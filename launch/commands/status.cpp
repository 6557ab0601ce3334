#include <nlohmann/json.hpp>

#include "common/config.h"
#include "common/progress.h"
#include "coordinator/stages.h"
#include "launch/commands/commands.h"
#include "sharding/checkpoint_folder.h"
#include "worker/metrics_file.h"

namespace gourmet::commands {
namespace {

void show_status(const RunFolder& run) {
  if (!fs::exists(run.config()))
    throw UserError("no run has started in {}; give the folder that 'run' names", run.root());
  const Config config = load_config(run.config());
  const std::vector<fs::path> checkpoints = list_checkpoints(run);
  const PlanState saved = checkpoints.empty() ? PlanState() : Checkpoint::open(checkpoints.front()).manifest.plan();
  const bool running = FileLock::taken(run.trainer_lock());
  fmt::print("state       {}\n", running                        ? "running"
                                 : next_position(config, saved) ? "stopped; the same command resumes it"
                                                                : "finished");

  if (const nlohmann::json line = MetricsFile::last_line(run.metrics(), false); !line.is_null()) {
    const int64_t step = line["step"];
    const int64_t steps = last_step(config, saved);
    const double seconds = line["seconds"];
    const double synthetic = line["synthetic_tokens"];
    fmt::print("step        {} of {}, in stage {}\n", step, steps, line["stage"].get<std::string>());
    fmt::print("loss        {:.3f}\n", line["loss"].is_number() ? line["loss"].get<double>() : NAN);
    fmt::print("speed       {:.0f} target tokens a second\n", line["target_tokens"].get<double>() / seconds);
    const double left = seconds / static_cast<double>(step) * static_cast<double>(steps - step);
    fmt::print("time        {}{}\n", format_duration(seconds),
               left > 0 ? ", and about " + format_duration(left) + " to go" : "");
    if (synthetic > 0) {
      fmt::print("pool        {} workers; it made {:.0f}% of the synthetic data\n", line["pool_workers"].get<int>(),
                 100 * line["pool_tokens"].get<double>() / synthetic);
    }
  }
  if (const nlohmann::json line = MetricsFile::last_line(run.metrics(), true); !line.is_null()) {
    fmt::print("validation  BLEU {:.2f}, {:.1f}% on target, at step {}\n", line["validation"]["bleu"].get<double>(),
               line["validation"]["on_target"].get<double>(), line["step"].get<int64_t>());
  }
  fmt::print("checkpoint  {}\n", checkpoints.empty() ? "none yet" : checkpoints.front().string());
}

}  // namespace

void add_status(CLI::App& app) {
  const auto run = std::make_shared<std::string>();
  CLI::App& command = *app.add_subcommand("status", "Show where a run stands");
  command.add_option("RUN", *run, "A run folder")->required();
  command.callback([run] { show_status(RunFolder(*run)); });
}

}  // namespace gourmet::commands
