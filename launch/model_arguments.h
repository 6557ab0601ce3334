#pragma once

#include <CLI/CLI.hpp>

#include "models/search/translator.h"

namespace gourmet {

/// MODEL, and how to run it.
struct ModelArguments {
  std::string path;
  Config::Device device = Config::DEVICE_AUTO;
  Config::Precision precision = Config::PRECISION_AUTO;
  int threads = 0;

  void add_to(CLI::App& app);
  std::unique_ptr<Transformer> load() const;
};

struct SearchArguments : SearchOptions {
  /// A language code, or empty.
  std::string pivot;

  void add_to(CLI::App& app);
};

/// --from and --to.
struct LanguageArguments {
  std::string from;
  std::string to;

  /// Returns --to.
  CLI::Option* add_to(CLI::App& app);
  /// Any language, if the model does not need to know. Throws a UserError if it does, or has never learnt this one.
  Language source(const Transformer& model) const;
  Language target(const Vocabulary& vocabulary) const { return vocabulary.language(to); }
};

}  // namespace gourmet
