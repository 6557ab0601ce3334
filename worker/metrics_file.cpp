#include "worker/metrics_file.h"

#include <nlohmann/json.hpp>

#include "common/errors.h"

namespace gourmet {

MetricsFile::MetricsFile(fs::path path, int64_t kept_bytes) : path_(std::move(path)), file_(path_, std::ios::app) {
  if (bytes() > kept_bytes) fs::resize_file(path_, kept_bytes);
}

void MetricsFile::add_step(int64_t step, const std::string& stage, const StepResult& result, const Totals& totals,
                           int pool_workers) {
  add({{"step", step},
       {"stage", stage},
       {"loss", result.loss},
       {"cross_entropy", result.cross_entropy},
       {"gradient_norm", result.gradient_norm},
       {"learning_rate", result.learning_rate},
       {"skipped_steps", step - totals.updates()},
       {"target_tokens", totals.target_tokens()},
       {"source_tokens", totals.source_tokens()},
       {"synthetic_tokens", totals.synthetic_tokens()},
       {"pool_tokens", totals.pool_tokens()},
       {"pool_workers", pool_workers},
       {"flops", totals.flops()},
       {"seconds", totals.seconds()}});
}

void MetricsFile::add_validation(int64_t step, const Report& report) {
  add({{"step", step}, {"validation", to_json(report)}});
}

void MetricsFile::add(const nlohmann::json& line) {
  if (!(file_ << line.dump() + "\n" << std::flush)) throw UserError("cannot write {}; is the disk full?", path_);
}

nlohmann::json MetricsFile::last_line(const fs::path& path, bool validation) {
  if (!fs::exists(path) || fs::is_empty(path)) return {};
  const MappedFile file(path);
  for (std::string_view text = file.bytes(); !text.empty();) {
    const size_t begin = text.rfind('\n') + 1;
    const std::string_view line = text.substr(begin);
    if ((line.find("\"validation\":") != std::string_view::npos) == validation && nlohmann::json::accept(line)) {
      return nlohmann::json::parse(line);
    }
    text = text.substr(0, std::max<size_t>(begin, 1) - 1);
  }
  return {};
}

}  // namespace gourmet
