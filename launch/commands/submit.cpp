#include "common/process.h"
#include "launch/commands/commands.h"
#include "launch/slurm/job_script.h"
#include "worker/run_setup.h"

namespace gourmet::commands {
namespace {

struct SubmitArguments {
  RunArguments run;
  JobShape shape;
  bool print = false;
};

void submit(const SubmitArguments& arguments) {
  // Checked now, and not after hours in the queue.
  const RunSetup setup(arguments.run.file, arguments.run.overrides);
  const std::string script = job_script(arguments.run, setup.config, arguments.shape);
  if (arguments.print) return fmt::print("{}", script);
  if (FileLock::taken(setup.run.trainer_lock())) {
    throw UserError("another job is training in {}; stop it, or set 'run' to a new folder", setup.run.root());
  }
  fs::create_directories(setup.run.root());
  write_file_atomically(setup.run.job_script(), script);
  if (Process({"sbatch", setup.run.job_script()}).wait() != 0) {
    throw UserError("sbatch has not taken {}; mend the cause above", setup.run.job_script());
  }
}

}  // namespace

void add_submit(CLI::App& app) {
  const auto arguments = std::make_shared<SubmitArguments>();
  JobShape& shape = arguments->shape;
  CLI::App& command = *app.add_subcommand("submit", "Start or resume a run as a Slurm job that requeues itself");
  command.allow_extras()->footer("Any other --NAME=VALUE or --NAME goes to sbatch.");
  arguments->run.add_to(command);
  const auto count = [&](const char* name, int& value, int least, const char* help) {
    return command.add_option(name, value, help)->check(CLI::Range(least, 65535));
  };
  count("--nodes", shape.nodes, 1, "Nodes for the ranks")->capture_default_str();
  count("--gpus-per-node", shape.gpus_per_node, 0, "Default: none");
  count("--ranks-per-node", shape.ranks_per_node, 1, "Default: one for each GPU that the pool leaves, or one");
  count("--cpus-per-task", shape.cpus_per_task, 1, "Default: 4 with GPUs, else whole nodes");
  count("--pool", shape.pool_per_node, 0, "Pool workers on each of those nodes, with a GPU each");
  count("--pool-nodes", shape.pool_nodes, 0, "Nodes for a second job, with a pool worker on each GPU");
  count("--warning", shape.warning_seconds, 1, "Seconds before the time limit at which to save")->capture_default_str();
  command.add_option("--launcher", shape.launcher)->check(CLI::IsMember({"mpirun", "srun"}))->capture_default_str();
  command.add_option("--setup", shape.setup, "A shell file to source first, as for modules")->check(CLI::ExistingFile);
  for (const std::string name : {"--time", "--partition", "--account", "--qos", "--constraint", "--mem"}) {
    const auto pass_on = [name, &shape](const std::string& value) {
      shape.site_options.push_back(fmt::format("{}={}", name, value));
    };
    command.add_option_function<std::string>(name, pass_on, "As for sbatch");
  }
  command.add_flag("--print,--dry-run", arguments->print, "Only show the job script");
  command.callback([arguments, &command] {
    for (const std::string& option : command.remaining()) arguments->shape.site_options.push_back(option);
    submit(*arguments);
  });
}

}  // namespace gourmet::commands
