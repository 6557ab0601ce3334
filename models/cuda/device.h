#pragma once

#include <string>

namespace gourmet {

/// Makes it this thread's GPU, and sets up the allocator.
void start_gpu(int index);

/// "NVIDIA H100 80GB HBM3, 79 GiB, bus 0000:19:00"
std::string describe_gpu(int index);

/// Gives back what the allocator and the graphs hold for later.
void release_cached_gpu_memory();

}  // namespace gourmet
