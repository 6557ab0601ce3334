#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAStream.h>

#include "models/kernels/arithmetic/all.h"
#include "models/kernels/cuda/warp_team.h"
#include "models/kernels/device_loops.h"

namespace gourmet::kernels {
namespace {

constexpr int kWarpsPerBlock = 4;

template <class Kernel>
__global__ void run_items(const Kernel kernel, int64_t items) {
  const int64_t item = int64_t{blockIdx.x} * kWarpsPerBlock + threadIdx.x / WarpTeam::kLanes;
  if (item < items) kernel(WarpTeam{static_cast<int>(threadIdx.x % WarpTeam::kLanes)}, item);
}

}  // namespace

template <class Kernel>
void run_on_cuda(const Kernel& kernel, int64_t items) {
  const auto blocks = static_cast<unsigned>((items + kWarpsPerBlock - 1) / kWarpsPerBlock);
  run_items<<<blocks, kWarpsPerBlock * WarpTeam::kLanes, 0, c10::cuda::getCurrentCUDAStream()>>>(kernel, items);
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

#define GOURMET_INSTANTIATE(Kernel) template void run_on_cuda(const Kernel&, int64_t);
GOURMET_KERNELS(GOURMET_INSTANTIATE)

}  // namespace gourmet::kernels
