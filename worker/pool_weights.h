#pragma once

#include <future>

#include "common/run_folder.h"
#include "coordinator/messages.pb.h"
#include "models/transformer/transformer.h"

/// The pool's weights are a file in the run folder: the model's flat parameter buffer, in bf16.
namespace gourmet {

/// Writes them in the background, and removes them when it goes.
class PoolWeightsWriter {
 public:
  explicit PoolWeightsWriter(RunFolder run) : run_(std::move(run)) {}
  PoolWeightsWriter(const PoolWeightsWriter&) = delete;
  PoolWeightsWriter& operator=(const PoolWeightsWriter&) = delete;
  ~PoolWeightsWriter();

  /// Until `finished` has returned them, or their failure. No others may start meanwhile.
  bool busy() const { return writing_.valid(); }
  void start(const Transformer& model, WeightsHeader header);
  /// The header of weights that have just reached the disk, once. A failure is only a warning: ranks can decode too.
  std::optional<WeightsHeader> finished();

 private:
  RunFolder run_;
  WeightsHeader header_;
  /// What workers may be reading.
  std::filesystem::path announced_;
  std::future<void> writing_;
};

/// Throws a UserError if the file has gone, as it does two sets of weights later.
void read_pool_weights(const RunFolder& run, const WeightsHeader& header, Transformer& model);

}  // namespace gourmet
