#include "launch/commands/commands.h"
#include "sharding/checkpoint_folder.h"

namespace gourmet::commands {
namespace {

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

}  // namespace

CLI::App& add_checkpoint(CLI::App& app) {
  const auto run = std::make_shared<std::string>();
  CLI::App& command =
      *app.add_subcommand("checkpoint", "List, verify or average a run's checkpoints")->require_subcommand(1);
  const auto add = [&](const std::string& name, const std::string& help) -> CLI::App& {
    CLI::App& action = *command.add_subcommand(name, help);
    action.add_option("RUN", *run, "A run folder")->required();
    return action;
  };
  add("list", "One line each, newest first").callback([run] { describe(*run, false); });
  add("verify", "Check every byte; fails if any checkpoint is damaged").callback([run] {
    if (!describe(*run, true)) throw CLI::RuntimeError(1);
  });
  return command;
}

}  // namespace gourmet::commands
