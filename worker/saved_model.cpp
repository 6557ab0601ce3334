#include "worker/saved_model.h"

#include "common/log.h"
#include "data/manifest.h"
#include "models/formats/formats.h"
#include "models/formats/model_card.h"
#include "sharding/checkpoint_shard.h"
#include "worker/parent_model.h"

namespace gourmet {
namespace {

std::vector<StateSlice> whole_parameters(const Transformer& model, Slot slot) {
  std::vector<StateSlice> slices;
  for (const Parameter* p : model.parameters().all()) slices.push_back({slot, p->name, 0, p->value.view(-1)});
  return slices;
}

}  // namespace

Checkpoint find_checkpoint(const fs::path& model) {
  if (is_checkpoint(model)) {
    Checkpoint checkpoint = Checkpoint::open(model);
    checkpoint.verify();
    return checkpoint;
  }
  const RunFolder run(model);
  for (const fs::path& path : list_checkpoints(run)) {
    try {
      Checkpoint checkpoint = Checkpoint::open(path);
      const CheckpointManifest& manifest = checkpoint.manifest;
      const fs::path best = checkpoint_path(run, manifest.best().step());
      if (manifest.config().stages(manifest.plan().stage()).patience() > 0 && fs::exists(best)) {
        checkpoint = Checkpoint::open(best);
      }
      checkpoint.verify();
      return checkpoint;
    } catch (const DamagedCheckpoint& error) {
      log::warn("{}; falling back to the checkpoint before", error.what());
    }
  }
  throw UserError("there is no intact checkpoint in {}; give a run folder that has saved one, or a checkpoint's folder",
                  model);
}

std::unique_ptr<Transformer> load_model(const Checkpoint& checkpoint, const Compute& compute) {
  const CheckpointManifest& manifest = checkpoint.manifest;
  auto model = std::make_unique<Transformer>(manifest.config().model(),
                                             Vocabulary::parse(read_vocabulary(checkpoint.folder, manifest)), compute);
  read_slices(checkpoint.folder, manifest,
              whole_parameters(*model, checkpoint.has_average() ? Slot::average : Slot::weights));
  model->parameters().refresh();
  return model;
}

std::unique_ptr<Transformer> load_model(const fs::path& model, const Compute& compute) {
  return is_exported_model(model) ? read_exported_model(model, compute) : load_model(find_checkpoint(model), compute);
}

Vocabulary saved_vocabulary(const fs::path& model) {
  if (is_exported_model(model)) return Vocabulary::parse(read_file(model / kVocabularyFile));
  const Checkpoint checkpoint = newest_checkpoint(model);
  return Vocabulary::parse(read_vocabulary(checkpoint.folder, checkpoint.manifest));
}

std::vector<Checkpoint> last_checkpoints(const fs::path& run, int most) {
  std::vector<Checkpoint> checkpoints;
  for (const fs::path& path : checkpoints_in(run)) {
    if (std::ssize(checkpoints) == most) break;
    Checkpoint checkpoint = Checkpoint::open(path);
    // Another stage trained towards something else.
    if (!checkpoints.empty() && checkpoint.manifest.plan().stage() != checkpoints[0].manifest.plan().stage()) break;
    checkpoints.push_back(std::move(checkpoint));
  }
  return checkpoints;
}

std::unique_ptr<Transformer> mean_model(std::span<const Checkpoint> checkpoints) {
  for (const Checkpoint& checkpoint : checkpoints) checkpoint.verify();
  std::unique_ptr<Transformer> mean = load_model(checkpoints.front(), {});
  const Tensor& values = mean->parameters().values();
  for (const Checkpoint& checkpoint : checkpoints.subspan(1))
    values.add_(load_model(checkpoint, {})->parameters().values());
  values.div_(std::ssize(checkpoints));
  log::info("averaged {} checkpoints, steps {} to {}", checkpoints.size(), checkpoints.back().step(),
            checkpoints.front().step());
  return mean;
}

void average_checkpoints(std::span<const Checkpoint> checkpoints, const fs::path& out) {
  if (fs::exists(out) && !is_checkpoint(out))
    throw UserError("{} exists and is no checkpoint; choose another --out", out);
  if (fs::exists(out) && Checkpoint::open(out).manifest.totals().updates() > 0) {
    throw UserError("{} is a training checkpoint; choose another --out", out);
  }
  const std::unique_ptr<Transformer> mean = mean_model(checkpoints);
  CheckpointManifest manifest;
  *manifest.mutable_config() = checkpoints.front().manifest.config();
  manifest.mutable_config()->mutable_train()->clear_average_steps();
  *manifest.mutable_plan() = checkpoints.front().manifest.plan();
  fs::create_directories(draft_path(out));
  *manifest.add_shards() =
      write_shard(draft_path(out), 0, whole_parameters(*mean, Slot::weights), mean->vocabulary().serialize());
  commit_checkpoint(out, manifest);
}

}  // namespace gourmet
