#include "common/errors.h"
#include "common/files.h"
#include "launch/commands/commands.h"
#include "launch/page/run_page.h"

namespace gourmet::commands {

void add_report(CLI::App& app) {
  struct ReportArguments {
    std::string run;
    std::string out;
  };
  const auto arguments = std::make_shared<ReportArguments>();
  CLI::App& command = *app.add_subcommand("report", "Write an HTML page about a run, and print its path");
  command.add_option("RUN", arguments->run, "A run folder")->required();
  command.add_option("--out", arguments->out, "Default: report.html in the run folder");
  command.callback([arguments] {
    const RunFolder run(arguments->run);
    const fs::path out = arguments->out.empty() ? run.report() : fs::path(arguments->out);
    if (out.extension() != ".html") throw UserError("--out is {}; give a name that ends in .html", out);
    write_file_atomically(out, page::run_page(run));
    fmt::print("{}\n", out);
  });
}

}  // namespace gourmet::commands
