#pragma once

#include "models/hardware.h"
#include "models/tensor.h"

namespace gourmet {

/// Where a model runs and in which numbers.
struct Compute {
  at::Device device = at::kCPU;
  at::ScalarType type = at::kFloat;
  /// Matrix products in 8 bits. For decoding on a CPU.
  bool quantized = false;

  at::TensorOptions options() const { return at::device(device).dtype(type); }
  /// Whether one launch can multiply by each language's own matrix, in a model this wide.
  bool groups_products(int width) const { return device.is_cuda() && type == at::kBFloat16 && width % 8 == 0; }
  /// "cpu, fp32"
  std::string describe() const;
  /// The GPU's name, memory and place; empty for a CPU.
  std::string describe_hardware() const;
};

/// Resolves `auto`. Ranks of a host take its GPUs in turn; `width` is the model's.
Compute choose_compute(Config::Device device, Config::Precision precision, int width, int local_rank = 0);

/// Sets up this process for tensor work on so many threads.
void start_compute(int threads);
int compute_threads();

}  // namespace gourmet
