#pragma once

#include "models/compute.h"
#include "tests/support/support.h"

#define GOURMET_SKIP_WITHOUT(device) \
  if ((device) == at::kCUDA && gpu_count() == 0) GTEST_SKIP() << "needs a GPU"

namespace gourmet::testing {

inline Compute compute_on(at::DeviceType device, at::ScalarType type) {
  return choose_compute(device == at::kCUDA ? Config::DEVICE_CUDA : Config::DEVICE_CPU,
                        type == at::kFloat ? Config::PRECISION_FP32 : Config::PRECISION_BF16, 0);
}

/// Names a test whose parameters are a variant, a device and a type. `--gtest_filter=*CUDA*` picks those for a GPU.
inline const auto kNameByDevice = [](const auto& info) {
  return fmt::format("{}_{}_{}", info.index / 4, c10::DeviceTypeName(std::get<1>(info.param)),
                     c10::toString(std::get<2>(info.param)));
};

template <class Variants>
auto on_every_device(const Variants& variants) {
  return ::testing::Combine(variants, ::testing::Values(at::kCPU, at::kCUDA),
                            ::testing::Values(at::kFloat, at::kBFloat16));
}

}  // namespace gourmet::testing
