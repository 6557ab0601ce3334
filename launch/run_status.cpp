#include "launch/run_status.h"

#include <fmt/ranges.h>

#include "common/config.h"
#include "common/progress.h"
#include "coordinator/stages.h"
#include "worker/metrics_file.h"

namespace gourmet {
namespace {

using nlohmann::json;

/// Speeds and shares are over so many lines of metrics.jsonl.
constexpr size_t kRecentLines = 20;
/// The pool keeps up if it makes this share of the synthetic data.
constexpr double kEnoughShare = 0.95;

/// How much a running total has grown over the lines. A single line is compared with the start of the run.
double gain(const std::vector<json>& lines, const char* key) {
  return lines.back()[key].get<double>() - (lines.size() > 1 ? lines.front()[key].get<double>() : 0);
}

json pool_status(const std::vector<json>& lines) {
  const double synthetic = gain(lines, "synthetic_tokens");
  if (synthetic == 0) return nullptr;
  const json& last = lines.back();
  const double share = gain(lines, "pool_tokens") / synthetic;
  const int workers = last["pool_workers"];
  int64_t staleness = 0;
  for (const json& line : lines) staleness = std::max(staleness, line.value("pool_staleness", int64_t{0}));
  return {{"workers", workers},
          {"share", share},
          {"keeps_up", share >= kEnoughShare},
          {"workers_needed", workers > 0 && share > 0
                                 ? json(static_cast<int>(std::ceil(workers * std::min(kEnoughShare / share, 1e6))))
                                 : json()},
          {"staleness", staleness},
          {"discarded_sentences", last.value("pool_discarded", int64_t{0})}};
}

json phase_shares(const std::vector<json>& lines) {
  std::map<std::string, double> shares;
  double total = 0;
  for (const json& line : lines) {
    for (const auto& [phase, seconds] : line.value("phase_seconds", std::map<std::string, double>())) {
      shares[phase] += seconds;
      total += seconds;
    }
  }
  for (auto& [phase, share] : shares) share /= total;
  return shares;
}

/// The rank that was slowest most often.
json slowest_rank(const std::vector<json>& lines) {
  std::map<int, std::vector<json>> by_rank;
  for (const json& line : lines) {
    if (line.contains("slowest")) by_rank[line["slowest"]["rank"]].push_back(line["slowest"]);
  }
  if (by_rank.empty()) return nullptr;
  const auto& times =
      std::ranges::max_element(by_rank, {}, [](const auto& rank) { return rank.second.size(); })->second;
  json slowest = times.back();
  double total = 0;
  for (const json& time : times) total += time["over_mean"].get<double>();
  slowest["over_mean"] = total / static_cast<double>(times.size());
  return slowest;
}

json checkpoint_status(const Checkpoint& checkpoint) {
  const std::chrono::duration<double> age = fs::file_time_type::clock::now() - fs::last_write_time(checkpoint.folder);
  return {
      {"path", checkpoint.folder.string()}, {"step", checkpoint.step()}, {"age_seconds", std::max(age.count(), 0.0)}};
}

std::string pool_text(const json& pool) {
  const int workers = pool["workers"];
  if (workers == 0 && pool["share"] == 0) return "none; the ranks back-translate";
  std::string text =
      fmt::format("{} with {} worker{}: {:.0f}% of the synthetic data, from weights up to {} steps old",
                  pool["keeps_up"].get<bool>() ? "keeps up" : "falls behind", workers, workers == 1 ? "" : "s",
                  100 * pool["share"].get<double>(), pool["staleness"].get<int64_t>());
  if (!pool["keeps_up"].get<bool>() && !pool["workers_needed"].is_null()) {
    text += fmt::format("; it needs {} or more", pool["workers_needed"].get<int>());
  }
  return text;
}

std::string phases_text(const json& shares) {
  std::multimap<double, std::string, std::greater<>> largest_first;
  for (const auto& [phase, share] : shares.items()) largest_first.emplace(share.get<double>(), phase);
  std::vector<std::string> parts;
  for (const auto& [share, phase] : largest_first) {
    if (share >= 0.005) parts.push_back(fmt::format("{} {:.0f}%", phase, 100 * share));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace

std::optional<Checkpoint> newest_checkpoint(const RunFolder& run) {
  for (const fs::path& path : list_checkpoints(run)) {
    try {
      return Checkpoint::open(path);
    } catch (const DamagedCheckpoint&) {
      continue;
    }
  }
  return std::nullopt;
}

json run_status(const RunFolder& run) {
  if (!fs::exists(run.config())) {
    throw UserError("no run has started in {}; give the folder that 'run' names", run.root());
  }
  const Config config = load_config(run.config());
  // Before the checkpoints are listed: a run that ends in between has saved its last by then.
  const bool running = FileLock::taken(run.trainer_lock());
  const std::optional<Checkpoint> checkpoint = newest_checkpoint(run);
  const PlanState saved = checkpoint ? checkpoint->manifest.plan() : PlanState();
  const int64_t steps = last_step(config, saved);
  json status{{"state", running                        ? "running"
                        : next_position(config, saved) ? "stopped"
                                                       : "finished"},
              {"step", 0},
              {"steps", steps},
              {"checkpoint", checkpoint ? checkpoint_status(*checkpoint) : json()}};
  if (const std::vector<json> lines = MetricsFile::last_lines(run.metrics(), false, kRecentLines + 1); !lines.empty()) {
    for (const char* key : {"step", "stage", "loss", "seconds"}) status[key] = lines.back()[key];
    const double seconds = gain(lines, "seconds");
    status["tokens_per_second"] = gain(lines, "target_tokens") / seconds;
    status["seconds_left"] = seconds / gain(lines, "step") * static_cast<double>(steps - status["step"].get<int64_t>());
    status["phases"] = phase_shares(lines);
    status["slowest"] = slowest_rank(lines);
    status["pool"] = pool_status(lines);
  }
  for (const json& line : MetricsFile::last_lines(run.metrics(), true, 1)) {
    status["validation"]["step"] = line["step"];
    for (const char* key : {"loss", "bleu", "on_target"})
      status["validation"][key] = line["validation"].value(key, json());
  }
  return status;
}

std::vector<std::pair<std::string, std::string>> status_lines(const json& status) {
  std::vector<std::pair<std::string, std::string>> lines;
  const auto add = [&](const char* label, const char* key, const std::function<std::string(const json&)>& text) {
    if (status.contains(key) && !status[key].empty()) lines.emplace_back(label, text(status[key]));
  };
  const auto number = [](const json& value) { return value.is_number() ? value.get<double>() : NAN; };
  add("state", "state", [](const json& state) {
    return state == "stopped" ? "stopped; the same command resumes it" : state.get<std::string>();
  });
  add("step", "stage", [&](const json& stage) {
    return fmt::format("{} of {}, in stage {}", status["step"].dump(), status["steps"].dump(),
                       stage.get<std::string>());
  });
  add("loss", "stage", [&](const json&) { return fmt::format("{:.3f}", number(status["loss"])); });
  add("speed", "tokens_per_second",
      [&](const json& speed) { return fmt::format("{:.0f} target tokens a second", number(speed)); });
  add("time", "seconds", [&](const json& seconds) {
    const double left = number(status["seconds_left"]);
    return format_duration(number(seconds)) + (left > 0 ? ", and about " + format_duration(left) + " to go" : "");
  });
  add("spent on", "phases", phases_text);
  add("slowest", "slowest", [&](const json& slowest) {
    return fmt::format("rank {} ({}), at {:.2f} times the mean", slowest["rank"].dump(),
                       slowest["host"].get<std::string>(), number(slowest["over_mean"]));
  });
  add("pool", "pool", pool_text);
  add("validation", "validation", [&](const json& scores) {
    return fmt::format("BLEU {:.2f}, {:.1f}% on target, at step {}", number(scores["bleu"]),
                       number(scores["on_target"]), scores["step"].dump());
  });
  const json& checkpoint = status["checkpoint"];
  lines.emplace_back("checkpoint", checkpoint.is_null() ? "none yet" : checkpoint["path"].get<std::string>());
  add("saved", "checkpoint", [&](const json& saved) { return format_duration(number(saved["age_seconds"])) + " ago"; });
  return lines;
}

}  // namespace gourmet
