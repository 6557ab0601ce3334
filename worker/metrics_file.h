#pragma once

#include <fstream>

#include "common/files.h"
#include "sharding/checkpoint.pb.h"
#include "worker/report.h"

namespace gourmet {

/// What one step did, over all ranks.
struct StepResult {
  /// Per target token: label-smoothed, and plain.
  double loss = 0;
  double cross_entropy = 0;
  double gradient_norm = 0;
  double learning_rate = 0;
};

/// A run's metrics.jsonl.
class MetricsFile {
 public:
  /// Drops what lies past `kept_bytes`: lines of steps that were lost with a crash, and will be done again.
  MetricsFile(fs::path path, int64_t kept_bytes);

  void add_step(int64_t step, const std::string& stage, const StepResult& result, const Totals& totals,
                int pool_workers);
  void add_validation(int64_t step, const Report& report);
  int64_t bytes() const { return static_cast<int64_t>(fs::file_size(path_)); }

  /// The last whole line for a step, or for a validation; null if there is none.
  static nlohmann::json last_line(const fs::path& path, bool validation);

 private:
  void add(const nlohmann::json& line);

  fs::path path_;
  std::ofstream file_;
};

}  // namespace gourmet
