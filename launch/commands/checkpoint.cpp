#include "common/log.h"
#include "launch/commands/commands.h"
#include "worker/saved_model.h"

namespace gourmet::commands {
namespace {

struct Arguments {
  std::string run;
  int last = 3;
  std::string out;
};

/// Newest first. A single checkpoint stands for itself.
std::vector<fs::path> checkpoints_in(const fs::path& run) {
  std::vector<fs::path> paths = is_checkpoint(run) ? std::vector{run} : list_checkpoints(RunFolder(run));
  if (paths.empty()) throw UserError("{} has no checkpoints; give a run folder that has saved one", run);
  return paths;
}

/// One line each. Returns whether all are intact.
bool describe(const fs::path& run, bool verify) {
  bool intact = true;
  for (const fs::path& path : checkpoints_in(run)) {
    try {
      const Checkpoint checkpoint = Checkpoint::open(path);
      if (verify) checkpoint.verify();
      const CheckpointManifest& manifest = checkpoint.manifest;
      int64_t bytes = 0;
      for (const ShardEntry& shard : manifest.shards()) bytes += shard.bytes();
      const BestValidation& best = manifest.best();
      fmt::print(
          "{}  {}step {}, {}stage {}, {} shards, {:.1f} MB{}\n", path, verify ? "intact: " : "", checkpoint.step(),
          manifest.ends_stage() ? "end of " : "", manifest.config().stages(manifest.plan().stage()).name(),
          manifest.shards_size(), static_cast<double>(bytes) / 1e6,
          best.step() == checkpoint.step() ? fmt::format(", dev loss {:.3f}, BLEU {:.2f}", best.loss(), best.bleu())
                                           : "");
    } catch (const DamagedCheckpoint& error) {
      fmt::print("{}  DAMAGED: {}\n", path, error.what());
      intact = false;
    }
  }
  return intact;
}

void average(const Arguments& arguments) {
  std::vector<Checkpoint> checkpoints;
  for (const fs::path& path : checkpoints_in(arguments.run)) {
    if (std::ssize(checkpoints) == arguments.last) break;
    Checkpoint checkpoint = Checkpoint::open(path);
    // Another stage trained towards something else.
    if (!checkpoints.empty() && checkpoint.manifest.plan().stage() != checkpoints[0].manifest.plan().stage()) break;
    checkpoints.push_back(std::move(checkpoint));
  }
  const fs::path out =
      arguments.out.empty() ? fs::path(arguments.run) / "average" : fs::absolute(arguments.out + "/").parent_path();
  average_checkpoints(checkpoints, out);
  log::info("averaged {} checkpoints, steps {} to {}", checkpoints.size(), checkpoints.back().step(),
            checkpoints.front().step());
  fmt::print("{}\n", out);
}

}  // namespace

void add_checkpoint(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& command =
      *app.add_subcommand("checkpoint", "List, verify or average a run's checkpoints")->require_subcommand(1);
  const auto add = [&](const std::string& name, const std::string& help) -> CLI::App& {
    CLI::App& action = *command.add_subcommand(name, help);
    action.add_option("RUN", arguments->run, "A run folder")->required();
    return action;
  };
  add("list", "One line each, newest first").callback([arguments] { describe(arguments->run, false); });
  add("verify", "Check every byte; fails if any checkpoint is damaged").callback([arguments] {
    if (!describe(arguments->run, true)) throw CLI::RuntimeError(1);
  });
  CLI::App& mean = add("average", "Write the mean of the last stage's newest checkpoints as a model");
  mean.add_option("--last", arguments->last, "How many, at most")->check(CLI::PositiveNumber)->capture_default_str();
  mean.add_option("--out", arguments->out, "Default: RUN/average");
  mean.callback([arguments] { average(*arguments); });
}

}  // namespace gourmet::commands
