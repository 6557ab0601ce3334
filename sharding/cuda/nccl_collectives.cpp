#include <ATen/cuda/CUDAEvent.h>
#include <c10/cuda/CUDAStream.h>
#include <nccl.h>

#include "common/errors.h"
#include "sharding/collectives.h"

namespace gourmet {
namespace {

void check(ncclResult_t result) {
  if (result == ncclSuccess) return;
  throw UserError("NCCL: {}: {}; give each rank a GPU of its own, and run `gourmet doctor` with NCCL_DEBUG=INFO",
                  ncclGetErrorString(result), ncclGetLastError(nullptr));
}

/// Runs on a stream of its own, beside the backward pass. The tensors are views of buffers that live as long as the
/// model, so the allocator needs no word of that stream.
class NcclCollectives : public Collectives {
 public:
  NcclCollectives(const World& world, at::Device device)
      : stream_(c10::cuda::getStreamFromPool(/*isHighPriority=*/true, device.index())) {
    ncclUniqueId id{};
    if (world.leads()) check(ncclGetUniqueId(&id));
    world.broadcast({id.internal, sizeof id.internal}).copy(id.internal, sizeof id.internal);
    check(ncclCommInitRank(&communicator_, world.size(), id, world.rank()));
  }
  NcclCollectives(const NcclCollectives&) = delete;
  NcclCollectives& operator=(const NcclCollectives&) = delete;
  // Destroying waits for exchanges that, after a failure, the other ranks will never join.
  ~NcclCollectives() override { (std::uncaught_exceptions() > 0 ? ncclCommAbort : ncclCommDestroy)(communicator_); }

  void reduce(const Tensor& tensor, int root) override {
    order(c10::cuda::getCurrentCUDAStream(), stream_);
    check(ncclReduce(tensor.data_ptr(), tensor.data_ptr(), tensor.numel(), ncclFloat, ncclSum, root, communicator_,
                     stream_));
  }

  void all_reduce(const Tensor& tensor) override {
    order(c10::cuda::getCurrentCUDAStream(), stream_);
    check(ncclAllReduce(tensor.data_ptr(), tensor.data_ptr(), tensor.numel(),
                        tensor.scalar_type() == at::kFloat ? ncclFloat : ncclBfloat16, ncclSum, communicator_,
                        stream_));
  }

  void broadcast(const Tensor& tensor, int root) override {
    order(c10::cuda::getCurrentCUDAStream(), stream_);
    check(
        ncclBroadcast(tensor.data_ptr(), tensor.data_ptr(), tensor.nbytes(), ncclUint8, root, communicator_, stream_));
  }

  void wait() override { order(stream_, c10::cuda::getCurrentCUDAStream()); }

 private:
  static void order(const c10::cuda::CUDAStream& first, const c10::cuda::CUDAStream& second) {
    at::cuda::CUDAEvent event;
    event.record(first);
    event.block(second);
  }

  c10::cuda::CUDAStream stream_;
  ncclComm_t communicator_ = nullptr;
};

}  // namespace

std::unique_ptr<Collectives> make_nccl_collectives(const World& world, at::Device device) {
  return std::make_unique<NcclCollectives>(world, device);
}

}  // namespace gourmet
