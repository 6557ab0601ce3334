#pragma once

#include <functional>

#include "models/tensor.h"

/// The GPU's side of Staging. A process has one cache of graphs, which share their memory, and uses it from one thread.
namespace gourmet {

/// Copies pinned bytes to the GPU and queues the work on them: eagerly, or as the graph that `shape` names. If the work
/// throws, its deferred actions are not called.
std::vector<Tensor> run_on_gpu(const Tensor& pinned, const std::vector<int64_t>* shape,
                               const std::function<std::vector<Tensor>(const Tensor& bytes)>& work);

/// Takes the action, if called from inside such work.
bool defer_on_gpu(const std::function<void()>& action);

void forget_graphs();

}  // namespace gourmet
