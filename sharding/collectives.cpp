#include "sharding/collectives.h"

#include <mpi.h>

#include <thread>

namespace gourmet {
namespace {

class MpiCollectives : public Collectives {
 public:
  explicit MpiCollectives(const World& world) : world_(world) {}

  void reduce(const Tensor& tensor, int root) override {
    void* data = tensor.data_ptr();
    MPI_Ireduce(root == world_.rank() ? MPI_IN_PLACE : data, data, static_cast<int>(tensor.numel()), MPI_FLOAT, MPI_SUM,
                root, MPI_COMM_WORLD, &requests_.emplace_back());
  }

  void all_reduce(const Tensor& tensor) override {
    // MPI has no bf16.
    const bool adds = tensor.scalar_type() == at::kFloat;
    MPI_Iallreduce(MPI_IN_PLACE, tensor.data_ptr(), static_cast<int>(adds ? tensor.numel() : tensor.nbytes()),
                   adds ? MPI_FLOAT : MPI_BYTE, adds ? MPI_SUM : MPI_BOR, MPI_COMM_WORLD, &requests_.emplace_back());
  }

  void broadcast(const Tensor& tensor, int root) override {
    MPI_Ibcast(tensor.data_ptr(), static_cast<int>(tensor.nbytes()), MPI_BYTE, root, MPI_COMM_WORLD,
               &requests_.emplace_back());
  }

  void progress() override {
    int done = 0;
    MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &done, MPI_STATUSES_IGNORE);
    if (done != 0) requests_.clear();
  }

  void wait() override {
    for (progress(); !requests_.empty(); progress()) std::this_thread::yield();
  }

 private:
  const World& world_;
  std::vector<MPI_Request> requests_;
};

class NoCollectives : public Collectives {
 public:
  void reduce(const Tensor& /*tensor*/, int /*root*/) override {}
  void broadcast(const Tensor& /*tensor*/, int /*root*/) override {}
  void all_reduce(const Tensor& /*tensor*/) override {}
  void wait() override {}
};

}  // namespace

std::unique_ptr<Collectives> Collectives::create_if_needed(const World& world, at::Device device) {
  return world.size() > 1 ? create(world, device) : std::make_unique<NoCollectives>();
}

std::unique_ptr<Collectives> Collectives::create(const World& world, [[maybe_unused]] at::Device device) {
#ifdef GOURMET_CUDA
  if (device.is_cuda()) return make_nccl_collectives(world, device);
#endif
  return std::make_unique<MpiCollectives>(world);
}

}  // namespace gourmet
