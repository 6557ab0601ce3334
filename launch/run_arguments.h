#pragma once

#include <CLI/CLI.hpp>

namespace gourmet {

/// RUN.yaml [KEY=VALUE...]
struct RunArguments {
  std::string file;
  std::vector<std::string> overrides;

  void add_to(CLI::App& app) {
    app.add_option("RUN.yaml", file, "The run's configuration")->required();
    app.add_option("OVERRIDES", overrides, "KEY=VALUE, over the file's; `gourmet options` lists the keys");
  }
};

}  // namespace gourmet
