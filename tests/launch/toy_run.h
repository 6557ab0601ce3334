#pragma once

#include <nlohmann/json.hpp>

#include "common/process.h"
#include "tests/support/toy_corpus.h"

namespace gourmet::testing {

using Arguments = std::vector<std::string>;

Outcome gourmet(Arguments arguments, std::string_view input = {});

/// `mpirun -n RANKS` and one of Gourmet's programs.
Arguments mpirun_command(int ranks, const std::string& name);

/// A run on the toy corpus, made of real processes.
class ToyRun {
 public:
  explicit ToyRun(Arguments overrides = {});

  fs::path folder() const { return scratch / "run"; }
  /// `mpirun -n RANKS gourmet-worker RUN.yaml ...`
  Arguments mpirun(int ranks, const Arguments& more = {}) const;
  /// A program, RUN.yaml and the overrides.
  Arguments command(Arguments start, const Arguments& more = {}) const;
  /// Trains to the end, and fails the test unless that works. Returns standard error.
  std::string train(int ranks, const Arguments& more = {}) const;
  /// In the background, with its messages in `errors()`.
  std::unique_ptr<Process> start(const Arguments& command) const;
  std::string errors() const { return read_file(scratch / "errors"); }

  /// The whole lines of metrics.jsonl that are, or are not, validations.
  std::vector<nlohmann::json> metrics(bool validations = false) const;
  std::vector<double> column(const std::string& key) const;
  /// Until the last step's line satisfies `done`.
  void wait_until(const std::function<bool(const nlohmann::json&)>& done) const;

  Scratch scratch;

 private:
  fs::path config_;
  Arguments overrides_;
};

/// The processes that an mpirun of ours has started, by rank.
std::vector<pid_t> ranks_of(const Process& mpirun);

/// On the test set, by greedy search.
double bleu_of(const fs::path& model, const fs::path& corpus, const std::string& from, const std::string& to);

/// Overrides for a first stage that is long enough to learn a direction or two.
Arguments learning(const std::string& tasks, int steps = 400);

int occurrences(const std::string& text, const std::string& part);

}  // namespace gourmet::testing
