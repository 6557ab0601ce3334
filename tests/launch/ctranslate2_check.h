#pragma once

#include "tests/launch/toy_run.h"

namespace gourmet::testing {

struct Exportable {
  fs::path model;
  std::string from;
  std::string to;
  /// Pieces in each translation; 0 lets them end by themselves.
  int length = 0;
};

/// Exports each model, and expects the real CTranslate2 to give Gourmet's greedy translations and scores, on the toy
/// corpus's English-German test set.
void expect_ctranslate2_agrees(const std::vector<Exportable>& models);

/// What `gourmet rescore` gives each pair of that set.
std::vector<double> rescored(const fs::path& model, const std::string& from, const std::string& to);

}  // namespace gourmet::testing
