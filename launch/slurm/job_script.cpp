#include "launch/slurm/job_script.h"

#include <absl/strings/str_replace.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <regex>

#include "common/errors.h"
#include "common/files.h"
#include "common/process.h"

namespace gourmet {
namespace {

constexpr const char* kTrain = R"sh(
folder={folder}
{launch} \
  "$worker" "${{run[@]}}" &
ranks=$!
# Slurm warns this shell only. Told in turn, the ranks save and stop.
trap 'kill -USR1 "$ranks"' USR1
while wait "$ranks"; status=$?; kill -0 "$ranks" 2>/dev/null; do :; done
# The warning can cut short a wait that was about to end.
((status > 128)) && {{ wait "$ranks"; status=$?; }}
trap : USR1
# srun can return 0 without having started anything.
((status == 0)) && "${{worker%-worker}}" status --json "$folder" | grep -q '"state":"finished"' && exit
((status == 0)) && status=1

# A job that was cancelled stays so.
[[ $(squeue --noheader --jobs="$SLURM_JOB_ID" --format=%T) == RUNNING ]] || exit "$status"
newest=$(ls "$folder/checkpoints" 2>/dev/null | grep -x 'step-[0-9]*' | tail -n 1)
attempt="job $SLURM_JOB_ID has ended at ${{newest:-no checkpoint}}"
mkdir -p "$folder" && echo "$attempt" >>"$folder/attempts.log" || exit "$status"
if (($(grep -cxF "$attempt" "$folder/attempts.log") >= {attempts})); then
  echo "error: $attempt {attempts} times; mend the cause above, and submit it again" >&2
  exit "$status"
fi
scontrol requeue "$SLURM_JOB_ID"
)sh";

constexpr const char* kPool = R"sh(
# Each pool worker has a launch of its own, so that one may die and harm no other process.
for ((gpu = {first}; gpu < {end}; gpu++)); do
  srun --overlap --mpi=none --kill-on-bad-exit=0 --wait=0 --nodes="$SLURM_JOB_NUM_NODES" --ntasks="$SLURM_JOB_NUM_NODES" \
    --ntasks-per-node=1 --cpus-per-task="$threads" "$worker" --backtranslate --gpu "$gpu" "${{run[@]}}" &
done
)sh";

constexpr const char* kPoolJob = R"sh(
# The pool's job comes and goes with this one. It must not inherit this one's shape.
submit_pool() (
  for name in "${{!SLURM_@}}"; do [[ $name == SLURM_CONF* ]] || unset "$name"; done
  sbatch --parsable <<'POOL'
{script}POOL
)
pool_job=$(submit_pool)
trap 'scancel "${{pool_job%;*}}"' EXIT
)sh";

constexpr const char* kSkipSteps = R"sh(
# Slurm 22.05 leaves a PMIx socket behind for each step number, and numbers the steps anew after a requeue.
for ((i = 0; i < ${{SLURM_RESTART_COUNT:-0}} * {steps}; i++)); do srun --mpi=none --nodes=1 --ntasks=1 true; done
# The PMIx that Gourmet is built with may lack munge, and would warn of it on every rank.
export PMIX_MCA_psec=${{PMIX_MCA_psec:-^munge}}
)sh";

constexpr int kAttemptsAtOneCheckpoint = 3;

bool is_plain(const std::string& text) {
  if (text.find_first_of("\n\r") != std::string::npos) {
    throw UserError("a job script cannot hold the line break in '{}'; remove it", text);
  }
  static const std::regex plain("[A-Za-z0-9_.,:=/@+-]+");
  return std::regex_match(text, plain);
}

std::string shell_word(const std::string& text) {
  return is_plain(text) ? text : "'" + absl::StrReplaceAll(text, {{"'", R"('\'')"}}) + "'";
}

/// sbatch has quoting rules of its own: a backslash works inside quotes too.
std::string directive(const std::string& option) {
  const size_t equals = option.find('=');
  if (!option.starts_with("--") || !is_plain(option.substr(0, equals))) {
    throw UserError("'{}' is no option of `gourmet submit`; write one for sbatch as --NAME=VALUE", option);
  }
  if (is_plain(option)) return "#SBATCH " + option + "\n";
  const std::string value =
      absl::StrReplaceAll(option.substr(equals + 1), {{"\\", "\\\\"}, {"\"", "\\\""}, {"'", "\\'"}});
  return fmt::format("#SBATCH {}=\"{}\"\n", option.substr(0, equals), value);
}

class Script {
 public:
  Script(const RunArguments& run, const Config& config, const JobShape& shape)
      : run_(run), config_(config), shape_(shape) {}

  std::string for_ranks() const {
    const int tasks = shape_.ranks_per_node + shape_.pool_per_node;
    std::string text = "#!/bin/bash\n# Trains a Gourmet run, and requeues itself until the run is done.\n";
    text +=
        directives("", shape_.nodes, tasks, {fmt::format("--signal=B:USR1@{}", shape_.warning_seconds), "--requeue"});
    text += "\ntrap : USR1\n" + preamble(tasks);
    if (shape_.pool_nodes > 0) text += fmt::format(fmt::runtime(kPoolJob), fmt::arg("script", for_pool()));
    if (shape_.launcher == "srun")
      text += fmt::format(fmt::runtime(kSkipSteps), fmt::arg("steps", shape_.pool_per_node + 1));
    if (shape_.pool_per_node > 0) text += pool(shape_.ranks_per_node, tasks);
    return text + fmt::format(fmt::runtime(kTrain), fmt::arg("launch", launch()),
                              fmt::arg("folder", shell_word(config_.run())),
                              fmt::arg("attempts", kAttemptsAtOneCheckpoint));
  }

 private:
  std::string for_pool() const {
    const int tasks = std::max(shape_.gpus_per_node, 1);
    return "#!/bin/bash\n" + directives("-pool", shape_.pool_nodes, tasks, {}) + "\n" + preamble(tasks) +
           pool(0, tasks) + "wait\n";
  }

  /// The site's come last, and so win.
  std::string directives(const char* suffix, int nodes, int tasks, std::vector<std::string> options) const {
    const std::string name = fs::path(config_.run()).filename().string() + suffix;
    options.insert(options.begin(), {"--job-name=" + name, fmt::format("--nodes={}", nodes),
                                     fmt::format("--ntasks-per-node={}", tasks)});
    if (shape_.gpus_per_node > 0) options.push_back(fmt::format("--gpus-per-node={}", shape_.gpus_per_node));
    options.push_back(shape_.cpus_per_task > 0 ? fmt::format("--cpus-per-task={}", shape_.cpus_per_task)
                                               : "--exclusive");
    options.emplace_back("--open-mode=append");
    options.insert(options.end(), shape_.site_options.begin(), shape_.site_options.end());
    std::string text;
    for (const std::string& option : options) text += directive(option);
    return text;
  }

  std::string preamble(int tasks) const {
    std::vector<std::string> words{shell_word(fs::absolute(run_.file))};
    for (const std::string& setting : run_.overrides) words.push_back(shell_word(setting));
    if (!config_.has_threads()) words.emplace_back("threads=\"$threads\"");
    if (!config_.pool().has_threads()) words.emplace_back("pool.threads=\"$threads\"");
    std::string text = fmt::format("cd {} || exit\n", shell_word(fs::current_path()));
    if (!shape_.setup.empty()) text += fmt::format("source {} || exit\n", shell_word(fs::absolute(shape_.setup)));
    return text + fmt::format("threads=$((SLURM_CPUS_ON_NODE / {}))\nworker={}\nrun=({})\n", tasks,
                              shell_word(program_folder() / "gourmet-worker"), fmt::join(words, " "));
  }

  static std::string pool(int first, int end) {
    return fmt::format(fmt::runtime(kPool), fmt::arg("first", first), fmt::arg("end", end));
  }

  std::string launch() const {
    const int ranks = shape_.ranks_per_node;
    if (shape_.launcher == "srun") {
      return fmt::format(
          R"(srun --mpi=pmix --overlap --kill-on-bad-exit=1 --ntasks=$((SLURM_JOB_NUM_NODES * {0})) --ntasks-per-node={0} --cpus-per-task="$threads")",
          ranks);
    }
    return fmt::format("{}{} --bind-to none --map-by ppr:{}:node:OVERSUBSCRIBE",
                       shell_word(program_folder() / "mpirun"), geteuid() == 0 ? " --allow-run-as-root" : "", ranks);
  }

  const RunArguments& run_;
  const Config& config_;
  const JobShape& shape_;
};

}  // namespace

std::string job_script(const RunArguments& run, const Config& config, JobShape shape) {
  const int gpus = shape.gpus_per_node;
  if (shape.ranks_per_node == 0) shape.ranks_per_node = std::max(gpus - shape.pool_per_node, 1);
  if (shape.cpus_per_task == 0 && gpus > 0) shape.cpus_per_task = 4;
  if (gpus > 0 && shape.ranks_per_node + shape.pool_per_node > gpus) {
    throw UserError("{} ranks and {} pool workers need a GPU each, but a node has {}; lower --pool or --ranks-per-node",
                    shape.ranks_per_node, shape.pool_per_node, gpus);
  }
  return Script(run, config, shape).for_ranks();
}

}  // namespace gourmet
