#include "models/compute.h"

#include <ATen/Parallel.h>
#include <omp.h>

#include "common/errors.h"
#include "models/cuda/device.h"
#include "models/host_memory.h"

namespace gourmet {
namespace {

bool cpu_multiplies_bf16() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512bf16");
#else
  return false;
#endif
}

}  // namespace

std::string Compute::describe() const {
  return fmt::format("{}, {}", device.is_cpu() ? "cpu" : "cuda",
                     quantized            ? "int8"
                     : type == at::kFloat ? "fp32"
                                          : "bf16");
}

std::string Compute::describe_hardware() const {
#ifdef GOURMET_CUDA
  if (device.is_cuda()) return describe_gpu(device.index());
#endif
  return {};
}

Compute choose_compute(Config::Device device, Config::Precision precision, int width, int local_rank) {
  // Narrower products are too small to repay the conversions.
  constexpr int kNarrowestForCpuBf16 = 512;
  const int gpus = gpu_count(device);
  if (device == Config::DEVICE_CUDA && gpus == 0) {
    throw UserError(
        "the device is cuda, but this build sees no GPU; use cpu, or build with `make FLAVOUR=cuda` and run "
        "on a host that has one");
  }
  Compute compute;
  compute.quantized = precision == Config::PRECISION_INT8;
  if (gpus > 0) {
    if (compute.quantized) throw UserError("int8 runs only on a CPU; choose the device cpu, or another precision");
    compute.device = at::Device(at::kCUDA, static_cast<at::DeviceIndex>(local_rank % gpus));

#ifdef GOURMET_CUDA
    start_gpu(compute.device.index());
#endif
  }
  const bool bf16_pays = gpus > 0 || (width >= kNarrowestForCpuBf16 && cpu_multiplies_bf16());
  if (precision == Config::PRECISION_BF16 || (precision == Config::PRECISION_AUTO && bf16_pays)) {
    compute.type = at::kBFloat16;
  }
  return compute;
}

int compute_threads() { return omp_get_max_threads(); }

void start_compute(int threads) {
  tune_host_memory();
  at::set_num_threads(threads);
  omp_set_num_threads(threads);
}

}  // namespace gourmet
