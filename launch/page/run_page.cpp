#include "launch/page/run_page.h"

#include <fstream>

#include "launch/page/charts.h"
#include "launch/run_status.h"

namespace gourmet::page {
namespace {

using nlohmann::json;

constexpr const char* kStyle = R"(
body { font: 14px/1.4 system-ui, sans-serif; color: #1c2228; max-width: 1140px; margin: 24px auto; padding: 0 16px }
h1 { font-size: 22px } h2 { font-size: 17px; margin: 28px 0 6px } h3 { font-size: 13px; margin: 12px 0 4px }
dl { display: grid; grid-template-columns: max-content auto; gap: 1px 16px } dt { color: #5b6670 } dd { margin: 0 }
.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(320px, 1fr)); gap: 16px }
figure { margin: 0 } figcaption { font-weight: 600 } figcaption span { font-weight: 400; font-size: 12px }
svg text { font-size: 10px; fill: #5b6670 } .grid { stroke: #e3e7ea } polyline { fill: none; stroke-width: 1.4 }
.tiles { display: flex; flex-wrap: wrap; gap: 2px }
.tiles span { min-width: 42px; font-size: 11px; text-align: center; padding: 1px 0 } .tiles b { display: block }
.matrix td { min-width: 42px; font-size: 12px; text-align: center } .matrix th { font-size: 12px }
.dense { border-spacing: 0 } .dense td { min-width: 11px; padding: 0 } .dense th { font-size: 9px; line-height: 11px; padding: 0 }
.dense tr:first-child th { writing-mode: vertical-rl }
.list { border-collapse: collapse } .list th { text-align: start }
.list td, .list th { padding: 3px 12px 3px 0; border-bottom: 1px solid #e3e7ea; vertical-align: top }
.list td:first-child { white-space: nowrap } pre { font-size: 12px }
)";

/// The curves of metrics.jsonl, read a line at a time.
class History {
 public:
  explicit History(const fs::path& path) {
    std::ifstream file(path);
    for (std::string text; std::getline(file, text);) {
      json line = json::parse(text, nullptr, /*allow_exceptions=*/false);
      if (!line.is_object()) continue;
      line.contains("validation") ? add_validation(std::move(line)) : add_step(std::move(line));
    }
  }

  std::string chart(const std::string& title, const std::string& key) { return line_chart(title, {curves_[key]}); }
  std::string dev_chart(const std::string& title, const std::string& key) {
    return line_chart(title, {{"supervised", curves_["supervised " + key].points},
                              {"zero-shot", curves_["zero_shot " + key].points}});
  }
  const json& last_validation() const { return last_validation_; }

 private:
  void add(const std::string& key, const json& step, const json& value) {
    if (value.is_number()) curves_[key].points.emplace_back(step, value);
  }

  void add_step(json line) {
    for (const char* key : {"loss", "learning_rate", "gradient_norm"}) add(key, line["step"], line[key]);
    const auto gain = [&](const char* key) { return line.value(key, 0.0) - last_step_.value(key, 0.0); };
    add("speed", line["step"], gain("target_tokens") / gain("seconds"));
    if (line.value("pool_workers", 0) > 0 || curves_.contains("pool"))
      add("pool", line["step"], 100 * gain("pool_tokens") / gain("synthetic_tokens"));
    last_step_ = std::move(line);
  }

  void add_validation(json line) {
    for (const std::string group : {"supervised", "zero_shot"}) {
      for (const auto& [key, value] : line["validation"][group].items()) {
        add(fmt::format("{} {}", group, key), line["step"], value);
      }
    }
    last_validation_ = std::move(line);
  }

  std::map<std::string, Curve> curves_;
  json last_step_ = json::object();
  json last_validation_;
};

std::string curves(History& history) {
  return R"(<h2>Curves, by step</h2><div class="charts">)" + history.chart("Training loss", "loss") +
         history.dev_chart("Dev loss", "loss") + history.dev_chart("Dev BLEU", "bleu") +
         history.chart("Target tokens a second", "speed") + history.chart("Learning rate", "learning_rate") +
         history.chart("Gradient norm", "gradient_norm") + history.chart("Synthetic data from the pool, %", "pool") +
         "</div>";
}

double largest(const std::vector<Cell>& cells) {
  return std::max(std::ranges::max(cells, {}, &Cell::value).value, 1e-9);
}

std::string scores(const json& line) {
  if (line.is_null()) return "<h2>Scores</h2><p>The run has not been validated.</p>";
  std::vector<Cell> bleu;
  std::vector<Cell> on_target;
  for (const json& direction : line["validation"]["directions"]) {
    bleu.push_back({direction["source"], direction["target"], direction["bleu"]});
    on_target.push_back({direction["source"], direction["target"], direction["on_target"]});
  }
  return fmt::format("<h2>Dev BLEU at step {}</h2>{}<h2>Translations in the right language, %</h2>{}",
                     line["step"].dump(), heat_map(bleu, largest(bleu)), heat_map(on_target, 100));
}

/// From the cursors, whose names are "TASK SOURCE>TARGET".
std::string sampled_shares(const PlanState& plan) {
  std::map<std::string, std::vector<Cell>> tasks;
  double total = 0;
  for (const auto& [name, drawn] : std::map(plan.cursors().begin(), plan.cursors().end())) {
    const size_t space = name.find(' ');
    const size_t arrow = name.find('>');
    tasks[name.substr(0, space)].push_back(
        {name.substr(space + 1, arrow - space - 1), name.substr(arrow + 1), static_cast<double>(drawn)});
    total += static_cast<double>(drawn);
  }
  std::string html;
  for (auto& [task, cells] : tasks) {
    for (Cell& cell : cells) cell.value *= 1000 / total;
    html += fmt::format("<h2>Pairs drawn for {}, per 1,000 sentences up to step {}</h2>{}", escaped(task), plan.step(),
                        heat_map(cells, largest(cells)));
  }
  return html;
}

std::string examples(const json& line) {
  std::vector<std::vector<std::string>> rows{{"Direction", "Source", "Translation", "Reference"}};
  for (const json& direction : line.value("/validation/directions"_json_pointer, json())) {
    if (!direction.contains("example")) continue;
    const json& example = direction["example"];
    rows.push_back({direction["source"].get<std::string>() + " → " + direction["target"].get<std::string>(),
                    example["source"], example["translation"], example["reference"]});
  }
  return rows.size() > 1 ? "<h2>The first dev sentence of each direction</h2>" + table(rows) : "";
}

}  // namespace

std::string run_page(const RunFolder& run) {
  std::string body = "<dl>";
  for (const auto& [label, text] : status_lines(run_status(run))) {
    body += fmt::format("<dt>{}</dt><dd>{}</dd>", label, escaped(text));
  }
  History history(run.metrics());
  const json& validation = history.last_validation();
  body += "</dl>" + curves(history) + scores(validation);
  if (const std::optional<Checkpoint> checkpoint = newest_checkpoint(run))
    body += sampled_shares(checkpoint->manifest.plan());
  if (!validation.is_null()) body += examples(validation);
  return fmt::format(
      R"(<!DOCTYPE html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">)"
      "<title>{0}</title><style>{1}</style><h1>{0}</h1>{2}<h2>Configuration</h2><pre>{3}</pre></html>\n",
      escaped(fs::canonical(run.root()).filename().string()), kStyle, body, escaped(read_file(run.config())));
}

}  // namespace gourmet::page
