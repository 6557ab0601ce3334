#pragma once

#include <CLI/CLI.hpp>

#include "models/search/translator.h"

namespace gourmet {

/// MODEL, and how to run and search it.
struct ModelArguments {
  std::string path;
  Config::Device device = Config::DEVICE_AUTO;
  Config::Precision precision = Config::PRECISION_AUTO;
  int threads = 0;
  SearchOptions search;
  /// A language code, or empty.
  std::string pivot;

  void add_to(CLI::App& app);
  std::unique_ptr<Transformer> load() const;
};

}  // namespace gourmet
