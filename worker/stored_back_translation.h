#pragma once

#include "common/config.pb.h"
#include "common/files.h"

namespace gourmet {

struct BacktranslateOptions {
  fs::path corpus;
  fs::path out;
  /// Of the kind `backtranslate`, with a model.
  TaskConfig task;
  uint32_t seed = 1;
  Config::Device device = Config::DEVICE_AUTO;
  Config::Precision precision = Config::PRECISION_AUTO;
  /// Of each rank; 0 is its share of the cores.
  int threads = 0;
};

/// One rank of `gourmet backtranslate`, which writes a corpus that also has a back-translation of each monolingual
/// sentence. The result does not depend on the ranks, and the next call picks up after a failure. Returns the exit
/// status.
int run_backtranslate(const BacktranslateOptions& options);

}  // namespace gourmet
