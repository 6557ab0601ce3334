#include "models/cuda/device.h"

#include <ATen/Context.h>
#include <ATen/cuda/CUDAContextLight.h>
#include <c10/core/AllocatorConfig.h>
#include <c10/cuda/CUDACachingAllocator.h>

#include "common/errors.h"
#include "models/cuda/graphs.h"

namespace gourmet {

void start_gpu(int index) {
  constexpr int kAmpere = 8;
  // Batches differ a little in size, and with fixed segments each larger one would take fresh memory. The user's own
  // settings come second, and so win.
  static std::once_flag configured;
  std::call_once(configured, [] {
    const std::string own = c10::CachingAllocator::getAllocatorSettings();
    c10::CachingAllocator::setAllocatorSettings("expandable_segments:True" + (own.empty() ? "" : "," + own));
  });
  at::globalContext().lazyInitDevice(at::kCUDA);
  c10::cuda::set_device(static_cast<c10::DeviceIndex>(index));
  if (at::cuda::getCurrentDeviceProperties()->major < kAmpere) {
    throw UserError("GPU {} ({}) is too old for bf16; use an A100 or later, or the device cpu", index,
                    describe_gpu(index));
  }
}

std::string describe_gpu(int index) {
  const cudaDeviceProp& gpu = *at::cuda::getDeviceProperties(static_cast<c10::DeviceIndex>(index));
  return fmt::format("{}, {} GiB, bus {:04x}:{:02x}:{:02x}", gpu.name, gpu.totalGlobalMem >> 30, gpu.pciDomainID,
                     gpu.pciBusID, gpu.pciDeviceID);
}

void release_cached_gpu_memory() {
  c10::cuda::device_synchronize();
  forget_graphs();
  c10::cuda::CUDACachingAllocator::emptyCache();
}

}  // namespace gourmet
