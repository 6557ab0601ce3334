#include "common/log.h"
#include "launch/commands/commands.h"
#include "worker/saved_model.h"

namespace gourmet::commands {
namespace {

struct Arguments {
  std::string run;
  int last = 3;
  std::string out;
};

void average(const Arguments& arguments) {
  std::vector<Checkpoint> checkpoints;
  for (const fs::path& path : checkpoints_in(arguments.run)) {
    if (std::ssize(checkpoints) == arguments.last) break;
    Checkpoint checkpoint = Checkpoint::open(path);
    // Another stage trained towards something else.
    if (!checkpoints.empty() && checkpoint.manifest.plan().stage() != checkpoints[0].manifest.plan().stage()) break;
    checkpoints.push_back(std::move(checkpoint));
  }
  const fs::path out =
      arguments.out.empty() ? fs::path(arguments.run) / "average" : fs::absolute(arguments.out + "/").parent_path();
  average_checkpoints(checkpoints, out);
  log::info("averaged {} checkpoints, steps {} to {}", checkpoints.size(), checkpoints.back().step(),
            checkpoints.front().step());
  fmt::print("{}\n", out);
}

}  // namespace

void add_average(CLI::App& checkpoint) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& mean = kAverage.add_to(checkpoint);
  mean.add_option("RUN", arguments->run, "A run folder")->required();
  mean.add_option("--last", arguments->last, "How many, at most")->check(CLI::PositiveNumber)->capture_default_str();
  mean.add_option("--out", arguments->out, "Default: RUN/average");
  mean.callback([arguments] { average(*arguments); });
}

}  // namespace gourmet::commands
