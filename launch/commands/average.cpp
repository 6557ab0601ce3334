#include "launch/commands/commands.h"
#include "worker/saved_model.h"

namespace gourmet::commands {
namespace {

struct AverageArguments {
  std::string run;
  int last = 3;
  std::string out;
};

void average(const AverageArguments& arguments) {
  const fs::path out =
      arguments.out.empty() ? fs::path(arguments.run) / "average" : fs::absolute(arguments.out + "/").parent_path();
  average_checkpoints(last_checkpoints(arguments.run, arguments.last), out);
  fmt::print("{}\n", out);
}

}  // namespace

void add_average(CLI::App& checkpoint) {
  const auto arguments = std::make_shared<AverageArguments>();
  CLI::App& mean = kAverage.add_to(checkpoint);
  mean.add_option("RUN", arguments->run, "A run folder")->required();
  mean.add_option("--last", arguments->last, "How many, at most")->check(CLI::PositiveNumber)->capture_default_str();
  mean.add_option("--out", arguments->out, "Default: RUN/average");
  mean.callback([arguments] { average(*arguments); });
}

}  // namespace gourmet::commands
