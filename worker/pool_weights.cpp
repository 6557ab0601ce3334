#include "worker/pool_weights.h"

#include <ATen/ops/from_blob.h>

#include "common/files.h"
#include "common/log.h"
#include "models/device_memory.h"

namespace gourmet {
namespace {

/// A new name each time, so that no host's cache of an older file can stand in for it.
fs::path path_of(const RunFolder& run, const WeightsHeader& header) {
  return run.pool_weights() / fmt::format("{:x}-{}", header.generation(), header.step());
}

}  // namespace

PoolWeightsWriter::~PoolWeightsWriter() {
  if (writing_.valid()) writing_.wait();
  std::error_code ignored;
  fs::remove_all(run_.pool_weights(), ignored);
}

void PoolWeightsWriter::start(const Transformer& model, WeightsHeader header) {
  header_ = std::move(header);
  *header_.mutable_model() = model.config();
  const Tensor& values = model.parameters().values();
  const Tensor copy = transfer_buffer(values.numel(), at::kBFloat16, values.device()).copy_(values);
  writing_ = std::async(std::launch::async, [this, copy] {
    fs::create_directories(run_.pool_weights());
    for (const fs::path& path : fs::directory_iterator(run_.pool_weights())) {
      std::error_code still_read;
      if (path != announced_) fs::remove(path, still_read);
    }
    write_file_atomically(path_of(run_, header_), {static_cast<const char*>(copy.data_ptr()), copy.nbytes()},
                          Readers::owner);
  });
}

std::optional<WeightsHeader> PoolWeightsWriter::finished() {
  if (!writing_.valid() || writing_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return std::nullopt;
  try {
    writing_.get();
  } catch (const std::runtime_error& error) {
    log::warn("the pool gets no weights of step {}: {}", header_.step(), error.what());
    return std::nullopt;
  }
  announced_ = path_of(run_, header_);
  return header_;
}

void read_pool_weights(const RunFolder& run, const WeightsHeader& header, Transformer& model) {
  std::string bytes = read_file(path_of(run, header));
  const Tensor& values = model.parameters().values();
  if (bytes.size() != values.numel() * sizeof(at::BFloat16)) {
    throw UserError("the trainers' weights do not fit this worker's model; run the same Gourmet version on both");
  }
  values.copy_(at::from_blob(bytes.data(), values.sizes(), at::kBFloat16));
  model.parameters().refresh();
}

}  // namespace gourmet
