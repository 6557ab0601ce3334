#include "models/kernels/arithmetic/all.h"
#include "models/kernels/cuda/launch.h"
#include "models/kernels/cuda/teams.h"
#include "models/kernels/device_loops.h"

namespace gourmet::kernels {
namespace {

constexpr int kThreads = 256;
constexpr int kMostThreads = 1024;

template <class Kernel>
__global__ __launch_bounds__(kThreads) void run_warps(const Kernel kernel, int64_t items, bool aligned) {
  const int64_t item = thread_number() / kWarp;
  if (item < items) kernel(WarpTeam{{static_cast<int>(threadIdx.x % kWarp), aligned}}, item);
}

/// The kernels wait for memory, so threads are worth more than registers; but one keeps three sums of eight columns.
template <class Kernel>
constexpr int kResidentThreads = requires { &Kernel::means; } ? 768 : 1536;

template <class Kernel, int kBlock>
__global__ __launch_bounds__(kBlock, (kResidentThreads<Kernel> + kBlock - 1) /
                                         kBlock) void run_blocks(const Kernel kernel, bool aligned) {
  kernel(BlockTeam<kBlock>{{static_cast<int>(threadIdx.x), aligned}}, blockIdx.x);
}

template <class Kernel>
constexpr bool kIsWide = requires { Kernel::kWide; };
template <class Kernel>
constexpr bool kHasLongRows = requires { &Kernel::logits; };

}  // namespace

template <class Kernel>
void run_on_cuda(const Kernel& kernel, int64_t items, int64_t elements, bool aligned) {
  if constexpr (!kIsWide<Kernel>) {
    launch_threads(run_warps<Kernel>, items * kWarp, kThreads, kernel, items, aligned);
  } else {
    // With few long rows at work at once, a row's later passes find it in the cache.
    if constexpr (kHasLongRows<Kernel>) {
      if (elements / items >= 16 * kMostThreads) {
        return launch_threads(run_blocks<Kernel, kMostThreads>, items * kMostThreads, kMostThreads, kernel, aligned);
      }
    }
    launch_threads(run_blocks<Kernel, kThreads>, items * kThreads, kThreads, kernel, aligned);
  }
}

#define GOURMET_INSTANTIATE(Kernel) template void run_on_cuda(const Kernel&, int64_t, int64_t, bool);
GOURMET_KERNELS(GOURMET_INSTANTIATE)

}  // namespace gourmet::kernels
