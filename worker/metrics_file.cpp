#include "worker/metrics_file.h"

#include <nlohmann/json.hpp>

#include "common/errors.h"

namespace gourmet {

MetricsFile::MetricsFile(const RunFolder& run, const CheckpointManifest& resumed)
    : path_(run.metrics()),
      file_(path_, std::ios::app),
      events_(run.tensorboard(), resumed.plan().step() + 1),
      before_(resumed.totals()) {
  if (bytes() > resumed.metrics_bytes()) fs::resize_file(path_, resumed.metrics_bytes());
}

void MetricsFile::add_step(int64_t step, const std::string& stage, const StepResult& result, const Totals& totals,
                           const PoolState& pool, const StepTimes& times) {
  nlohmann::json phases;
  for (size_t i = 1; i < kPhaseNames.size(); ++i) phases[kPhaseNames[i].key] = std::round(times.seconds[i] * 1e6) / 1e6;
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
       {"pool_workers", pool.workers()},
       {"pool_staleness", pool.staleness()},
       {"pool_discarded", pool.discarded_sentences()},
       {"dropped_messages", pool.dropped_messages()},
       {"flops", totals.flops()},
       {"seconds", totals.seconds()},
       {"phase_seconds", phases},
       {"slowest", {{"rank", times.slowest_rank}, {"host", times.slowest_host}, {"over_mean", times.slowness}}}});

  const auto gain = [&](int64_t (Totals::*total)() const) {
    return static_cast<double>((totals.*total)() - (before_.*total)());
  };
  std::map<std::string, double> scalars{
      {"train/loss", result.loss},
      {"train/cross_entropy", result.cross_entropy},
      {"train/gradient_norm", result.gradient_norm},
      {"train/learning_rate", result.learning_rate},
      {"train/tokens_per_second", gain(&Totals::target_tokens) / (totals.seconds() - before_.seconds())}};
  if (const double synthetic = gain(&Totals::synthetic_tokens); synthetic > 0) {
    scalars["pool/share"] = gain(&Totals::pool_tokens) / synthetic;
    scalars["pool/workers"] = pool.workers();
    scalars["pool/staleness"] = static_cast<double>(pool.staleness());
  }
  events_.add(step, scalars);
  before_ = totals;
}

void MetricsFile::add_validation(int64_t step, const Report& report) {
  add({{"step", step}, {"validation", to_json(report)}});
  std::map<std::string, double> scalars;
  for (const auto& [name, group] :
       {std::pair{"supervised", Report::Group::supervised}, {"zero_shot", Report::Group::zero_shot}}) {
    const std::optional<Scores> mean = report.mean(group);
    if (!mean) continue;
    scalars[fmt::format("{}/loss", name)] = mean->loss;
    scalars[fmt::format("{}/bleu", name)] = mean->bleu;
    scalars[fmt::format("{}/chrf", name)] = mean->chrf;
    scalars[fmt::format("{}/on_target", name)] = mean->on_target;
  }
  for (const DirectionScores& d : report.directions) scalars[fmt::format("bleu/{}>{}", d.source, d.target)] = d.bleu;
  events_.add(step, scalars);
}

void MetricsFile::add(const nlohmann::json& line) {
  if (!(file_ << line.dump() + "\n" << std::flush)) throw UserError("cannot write {}; is the disk full?", path_);
}

std::vector<nlohmann::json> MetricsFile::last_lines(const fs::path& path, bool validation, size_t count) {
  std::vector<nlohmann::json> lines;
  if (!fs::exists(path) || fs::is_empty(path)) return lines;
  const MappedFile file(path);
  for (std::string_view text = file.bytes(); !text.empty() && lines.size() < count;) {
    const size_t begin = text.rfind('\n') + 1;
    const std::string_view line = text.substr(begin);
    // Keys are sorted, and only a validation's line has none before "step".
    if (line.starts_with("{\"step\":") == validation) {
      nlohmann::json parsed = nlohmann::json::parse(line, nullptr, /*allow_exceptions=*/false);
      if (parsed.is_object()) lines.push_back(std::move(parsed));
    }
    text = text.substr(0, std::max<size_t>(begin, 1) - 1);
  }
  std::ranges::reverse(lines);
  return lines;
}

}  // namespace gourmet
