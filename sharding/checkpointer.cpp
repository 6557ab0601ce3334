#include "sharding/checkpointer.h"

#include <algorithm>

#include "common/log.h"
#include "common/messages.h"
#include "models/device_memory.h"

namespace gourmet {

Checkpointer::Checkpointer(const World& world, RunFolder run, std::string vocabulary, std::vector<StateSlice> state)
    : world_(world), run_(std::move(run)), vocabulary_(std::move(vocabulary)), state_(std::move(state)) {
  for (const StateSlice& slice : state_) {
    if (!slice.values.is_cpu()) pinned_.push_back(transfer_buffer(slice.values.numel(), at::kFloat, at::kCUDA));
  }
}

std::vector<StateSlice> Checkpointer::state_on_host(bool copy) const {
  std::vector<StateSlice> state = state_;
  for (size_t i = 0; i < state.size(); ++i) {
    Tensor& values = state[i].values;
    if (!pinned_.empty()) {
      // Waiting for the last copy waits for all.
      values = pinned_[i].copy_(values, /*non_blocking=*/i + 1 < state.size());
    } else if (copy) {
      values = values.clone();
    }
  }
  return state;
}

void Checkpointer::start(CheckpointManifest manifest) { begin(std::move(manifest), true); }

void Checkpointer::save_now(CheckpointManifest manifest) {
  begin(std::move(manifest), false);
  commit();
  finish_commit();
}

void Checkpointer::begin(CheckpointManifest manifest, bool copy) {
  commit();
  finish_commit();
  manifest_ = std::move(manifest);
  const fs::path draft = draft_path(checkpoint_path(run_, manifest_.plan().step()));
  std::vector<StateSlice> state;
  world_.together([&] {
    if (world_.leads()) fs::create_directories(draft);
    state = state_on_host(copy);
  });
  shard_ = std::async(std::launch::async, [this, draft, state = std::move(state)] {
    return write_shard(draft, world_.rank(), state, vocabulary_);
  });
}

bool Checkpointer::busy() const {
  return shard_.valid() && shard_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
}

void Checkpointer::commit() {
  if (!shard_.valid()) return;
  ShardEntry entry;
  world_.together([&] { entry = shard_.get(); });
  for (const std::string& bytes : world_.gather(entry.SerializeAsString()))
    *manifest_.add_shards() = parsed<ShardEntry>(bytes);
  if (!world_.leads()) return;
  commit_ = std::async(std::launch::async, [this] {
    commit_checkpoint(checkpoint_path(run_, manifest_.plan().step()), manifest_);
    prune_checkpoints(run_, manifest_, manifest_.config().checkpoint().keep());
  });
}

void Checkpointer::finish_commit() {
  world_.together([&] {
    if (commit_.valid()) commit_.get();
  });
}

std::optional<Checkpoint> open_intact(const World& world, const fs::path& path, std::string_view consequence) {
  Checkpoint checkpoint;
  std::string damage;
  world.together([&] {
    try {
      checkpoint = Checkpoint::open(path);
      checkpoint.verify(world.rank(), world.size());
    } catch (const DamagedCheckpoint& error) {
      damage = error.what();
    }
  });
  for (const std::string& found : world.gather(damage)) damage = damage.empty() ? found : damage;
  if (world.broadcast(damage).empty()) return checkpoint;
  if (world.leads()) log::warn("{}; {}", damage, consequence);
  return std::nullopt;
}

std::optional<Checkpoint> find_resume_point(const World& world, const RunFolder& run) {
  const std::vector<fs::path> paths = world.leads() ? list_checkpoints(run) : std::vector<fs::path>();
  for (size_t i = 0;; ++i) {
    const fs::path path = world.broadcast(i < paths.size() ? paths[i].string() : "");
    if (path.empty()) {
      world.together([&] {
        if (i > 0) {
          throw UserError("every checkpoint in {} is damaged; restore one, or delete that folder to start again",
                          run.checkpoints());
        }
      });
      return std::nullopt;
    }
    if (auto checkpoint = open_intact(world, path, "falling back to the checkpoint before")) return checkpoint;
  }
}

}  // namespace gourmet
