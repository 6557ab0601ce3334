#pragma once

#include <functional>

#include "models/tensor.h"

namespace gourmet {

/// Calls `attempt` until the GPU's memory suffices for it. After the first failure, cached memory is given back; after
/// each later one `shrink` is called too, and returns whether it could make the job smaller.
void with_enough_memory(const std::function<void()>& attempt, const std::function<bool()>& shrink = nullptr);

void release_cached_memory(at::Device device);

/// Host memory that a device copies to and from at full speed.
Tensor transfer_buffer(int64_t size, at::ScalarType type, at::Device device);

}  // namespace gourmet
