#pragma once

#include <cstdint>

namespace gourmet::kernels {

/// Runs items [0, items) of a kernel listed in arithmetic/all.h. `elements`, the rough size of the whole job, decides
/// whether more threads are worth waking.
template <class Kernel>
void run_on_cpu(const Kernel& kernel, int64_t items, int64_t elements);

/// Queues them on LibTorch's current CUDA stream. `aligned` promises that every row starts on a multiple of 8 elements.
template <class Kernel>
void run_on_cuda(const Kernel& kernel, int64_t items, int64_t elements, bool aligned);

}  // namespace gourmet::kernels
