#pragma once

#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAStream.h>

namespace gourmet::kernels {

/// Queues enough blocks for `threads` on LibTorch's current stream.
template <class... Parameters, class... Arguments>
void launch_threads(void (*kernel)(Parameters...), int64_t threads, int block, const Arguments&... arguments) {
  kernel<<<(threads + block - 1) / block, block, 0, c10::cuda::getCurrentCUDAStream()>>>(arguments...);
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

__device__ __forceinline__ int64_t thread_number() { return int64_t{blockIdx.x} * blockDim.x + threadIdx.x; }

}  // namespace gourmet::kernels
