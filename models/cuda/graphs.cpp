#include "models/cuda/graphs.h"

#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/util/ScopeExit.h>

#include <map>

#include "models/kernels/matrix.h"

namespace gourmet {
namespace {

struct Deferred {
  std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)> reached;
  std::function<void()> action;
};

/// Work that has been queued or captured.
struct Recording {
  Tensor bytes;
  std::vector<Tensor> results;
  std::vector<Deferred> deferred;
  double operations = 0;
  std::optional<at::cuda::CUDAGraph> graph;
};

struct Cache {
  std::map<std::vector<int64_t>, std::unique_ptr<Recording>> graphs;
  at::cuda::MempoolId_t pool = at::cuda::graph_pool_handle();
  c10::cuda::CUDAStream capturing = c10::cuda::getStreamFromPool();
  c10::cuda::CUDAStream waiting = c10::cuda::getStreamFromPool();
};

Cache& cache() {
  // Never destroyed: at exit, CUDA may have gone first.
  static auto* const instance = new Cache;
  return *instance;
}

thread_local Recording* in_progress = nullptr;

using Work = std::function<std::vector<Tensor>(const Tensor&)>;

void record(Recording& recording, const Work& work) {
  in_progress = &recording;
  const auto done = c10::make_scope_exit([] { in_progress = nullptr; });
  recording.results = work(recording.bytes);
}

void capture(Recording& recording, const Work& work) {
  const c10::cuda::CUDAStreamGuard on_own_stream(cache().capturing);
  const double before = matrix_operations();
  // Relaxed, since libraries allocate at their first call, and other threads copy checkpoints and free pinned memory.
  recording.graph.emplace().capture_begin(cache().pool, cudaStreamCaptureModeRelaxed);
  try {
    record(recording, work);
  } catch (...) {
    recording.graph->capture_end();
    forget_graphs();
    throw;
  }
  recording.graph->capture_end();
  recording.operations = matrix_operations() - before;
  count_matrix_operations(-recording.operations);
}

// NCCL is not captured, because every rank would have to replay the same capture, and their batches differ. A graph
// records an event instead, for which the exchange waits on another stream.
void call_deferred(const Recording& recording) {
  const c10::cuda::CUDAStreamGuard beside(cache().waiting);
  for (const Deferred& deferred : recording.deferred) {
    C10_CUDA_CHECK(cudaStreamWaitEvent(cache().waiting, deferred.reached.get()));
    deferred.action();
  }
}

}  // namespace

std::vector<Tensor> run_on_gpu(const Tensor& pinned, const std::vector<int64_t>* shape, const Work& work) {
  constexpr size_t kMostGraphs = 512;
  const auto room_for_bytes = [&] { return at::empty(pinned.sizes(), at::device(at::kCUDA).dtype(at::kByte)); };
  if (shape == nullptr) {
    Recording eager{room_for_bytes()};
    eager.bytes.copy_(pinned, /*non_blocking=*/true);
    record(eager, work);
    call_deferred(eager);
    return eager.results;
  }
  if (!cache().graphs.contains(*shape)) {
    if (cache().graphs.size() == kMostGraphs) forget_graphs();
    auto fresh = std::make_unique<Recording>();
    fresh->bytes = room_for_bytes();
    capture(*fresh, work);
    cache().graphs[*shape] = std::move(fresh);
  }
  Recording& recording = *cache().graphs.at(*shape);
  recording.bytes.copy_(pinned, /*non_blocking=*/true);
  recording.graph->replay();
  count_matrix_operations(recording.operations);
  call_deferred(recording);
  return recording.results;
}

bool defer_on_gpu(const std::function<void()>& action) {
  if (in_progress == nullptr) return false;
  cudaEvent_t event = nullptr;
  C10_CUDA_CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  in_progress->deferred.push_back({{event, cudaEventDestroy}, action});
  C10_CUDA_CHECK(cudaEventRecordWithFlags(event, c10::cuda::getCurrentCUDAStream(),
                                          in_progress->graph ? cudaEventRecordExternal : cudaEventRecordDefault));
  return true;
}

void forget_graphs() {
  cache().graphs.clear();
  // A pool ends with its last graph.
  cache().pool = at::cuda::graph_pool_handle();
}

}  // namespace gourmet
