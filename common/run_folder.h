#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>

namespace gourmet {

/// The names of all that a run writes.
class RunFolder {
 public:
  explicit RunFolder(std::filesystem::path root) : root_(std::move(root)) {}

  const std::filesystem::path& root() const { return root_; }
  std::filesystem::path checkpoints() const { return root_ / "checkpoints"; }
  std::filesystem::path config() const { return root_ / "resolved.yaml"; }
  std::filesystem::path metrics() const { return root_ / "metrics.jsonl"; }
  std::filesystem::path log() const { return root_ / "train.log"; }
  std::filesystem::path tensorboard() const { return root_ / "tensorboard"; }
  std::filesystem::path report() const { return root_ / "report.html"; }
  std::filesystem::path job_script() const { return root_ / "job.sh"; }
  std::filesystem::path trainer_lock() const { return root_ / "trainer.lock"; }
  std::filesystem::path coordinator_lock() const { return root_ / "coordinator.lock"; }
  std::filesystem::path coordinator_address() const { return root_ / "coordinator.json"; }
  /// Left by a process that cannot reach a coordinator on loopback.
  std::filesystem::path knock() const { return root_ / "coordinator.knock"; }
  std::filesystem::path pool_weights() const { return root_ / "pool-weights"; }
  /// The fixed teacher of the stage after that step, if no checkpoint has its weights.
  std::filesystem::path teacher(int64_t step) const { return root_ / ("teacher-" + std::to_string(step)); }
  /// What a command has made of the corpus's sources.
  std::filesystem::path second_source(const std::string& name) const { return root_ / ("second-" + name + ".tsv"); }
  std::filesystem::path key() const { return root_ / "secret.key"; }

 private:
  std::filesystem::path root_;
};

}  // namespace gourmet
