#include "tests/launch/toy_run.h"

#include <fstream>
#include <ranges>
#include <thread>

#include "common/stopwatch.h"
#include "tests/support/toy_config.h"

namespace gourmet::testing {

Outcome gourmet(Arguments arguments, std::string_view input) {
  arguments.insert(arguments.begin(), program("gourmet"));
  return run(arguments, input);
}

Arguments mpirun_command(int ranks, const std::string& name) {
  return {program("mpirun"),     "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n",
          std::to_string(ranks), program(name)};
}

ToyRun::ToyRun(Arguments overrides) : config_(write_toy_config(scratch)), overrides_(std::move(overrides)) {}

Arguments ToyRun::command(Arguments start, const Arguments& more) const {
  start.push_back(config_);
  start.insert(start.end(), overrides_.begin(), overrides_.end());
  start.insert(start.end(), more.begin(), more.end());
  return start;
}

Arguments ToyRun::mpirun(int ranks, const Arguments& more) const {
  return command(mpirun_command(ranks, "gourmet-worker"), more);
}

std::string ToyRun::train(int ranks, const Arguments& more) const {
  const Outcome outcome = run(mpirun(ranks, more));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return outcome.err;
}

std::unique_ptr<Process> ToyRun::start(const Arguments& command) const {
  return std::make_unique<Process>(command, Redirections{"/dev/null", "/dev/null", scratch / "errors"});
}

std::vector<nlohmann::json> ToyRun::metrics(bool validations) const {
  std::vector<nlohmann::json> lines;
  if (!fs::exists(folder() / "metrics.jsonl")) return lines;
  const std::string text = read_file(folder() / "metrics.jsonl");
  for (const std::string& line : lines_of(text.substr(0, text.rfind('\n') + 1))) {
    if (line.contains("\"validation\"") == validations) lines.push_back(nlohmann::json::parse(line));
  }
  return lines;
}

std::vector<double> ToyRun::column(const std::string& key) const {
  std::vector<double> values;
  for (const nlohmann::json& line : metrics()) values.push_back(line.at(key));
  return values;
}

void ToyRun::wait_until(const std::function<bool(const nlohmann::json&)>& done) const {
  for (const Stopwatch waiting; waiting.seconds() < 100; std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
    if (!fs::exists(folder() / "metrics.jsonl")) continue;
    const std::vector<std::string> lines = lines_of(read_file(folder() / "metrics.jsonl"));
    if (!lines.empty() && nlohmann::json::accept(lines.back()) && done(nlohmann::json::parse(lines.back()))) return;
  }
  throw std::runtime_error("the run did not get there: " + errors());
}

std::vector<pid_t> ranks_of(const Process& mpirun) {
  std::map<int, pid_t> by_rank;
  for (const fs::path& entry : fs::directory_iterator("/proc")) {
    std::ifstream status(entry / "status");
    bool is_child = false;
    for (std::string line; std::getline(status, line);) is_child |= line == fmt::format("PPid:\t{}", mpirun.id());
    if (!is_child) continue;
    constexpr std::string_view kRank = "PMIX_RANK=";
    std::ifstream variables(entry / "environ");
    for (std::string variable; std::getline(variables, variable, '\0');) {
      if (variable.starts_with(kRank)) by_rank[std::stoi(variable.substr(kRank.size()))] = std::stoi(entry.filename());
    }
  }
  const auto ids = std::views::values(by_rank);
  return {ids.begin(), ids.end()};
}

double bleu_of(const fs::path& model, const fs::path& corpus, const std::string& from, const std::string& to) {
  const Outcome outcome =
      gourmet({"evaluate", model, corpus, "--from", from, "--to", to, "--beam", "1", "--json", "--threads", "1"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return nlohmann::json::parse(outcome.out).at("directions").at(0).at("bleu");
}

Arguments learning(const std::string& tasks, int steps) {
  return {"model.dropout=0", "train={batch_tokens: 200, learning_rate: 0.01}",
          fmt::format("stages.0={{steps: {}, tasks: {}}}", steps, tasks)};
}

int occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

}  // namespace gourmet::testing
