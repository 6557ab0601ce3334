#include "models/device_memory.h"

#include "common/errors.h"
#include "models/cuda/device.h"

namespace gourmet {

void with_enough_memory(const std::function<void()>& attempt, const std::function<bool()>& shrink) {
  for (int failures = 0;; ++failures) {
    try {
      return attempt();
    } catch (const c10::OutOfMemoryError&) {
      if (failures > 0 && !(shrink && shrink())) {
        throw UserError(
            "the GPU has too little free memory even for the smallest batch; stop other jobs on it, or use a smaller "
            "model, more ranks, or a lower --max-length in prepare");
      }
    }
    release_cached_memory(at::kCUDA);
  }
}

void release_cached_memory([[maybe_unused]] at::Device device) {
#ifdef GOURMET_CUDA
  if (device.is_cuda()) release_cached_gpu_memory();
#endif
}

Tensor transfer_buffer(int64_t size, at::ScalarType type, at::Device device) {
  return at::empty({size}, at::dtype(type).pinned_memory(device.is_cuda()));
}

}  // namespace gourmet
