#pragma once

#include <fstream>

#include "common/run_folder.h"
#include "sharding/checkpoint.pb.h"
#include "worker/event_file.h"
#include "worker/report.h"
#include "worker/step_times.h"

namespace gourmet {

/// What one step did, over all ranks.
struct StepResult {
  /// Per target token: label-smoothed, and plain.
  double loss = 0;
  double cross_entropy = 0;
  double gradient_norm = 0;
  double learning_rate = 0;
};

/// A run's metrics.jsonl, and the same curves for TensorBoard.
class MetricsFile {
 public:
  /// Drops what came after the checkpoint: lines of steps that were lost with a crash, and will be done again.
  MetricsFile(const RunFolder& run, const CheckpointManifest& resumed);

  void add_step(int64_t step, const std::string& stage, const StepResult& result, const Totals& totals,
                const PoolState& pool, const StepTimes& times);
  void add_validation(int64_t step, const Report& report);
  int64_t bytes() const { return static_cast<int64_t>(fs::file_size(path_)); }

  /// The last `count` whole lines for steps, or for validations, oldest first.
  static std::vector<nlohmann::json> last_lines(const fs::path& path, bool validation, size_t count);

 private:
  void add(const nlohmann::json& line);

  fs::path path_;
  std::ofstream file_;
  EventFile events_;
  /// At the last line.
  Totals before_;
};

}  // namespace gourmet
