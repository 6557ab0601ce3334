#pragma once

#include <memory>

#include "models/tensor.h"
#include "sharding/world.h"

namespace gourmet {

/// Exchanges of contiguous tensors, in place and in the background. Every rank starts the same ones in the same order,
/// and leaves the tensors alone until `wait`.
class Collectives {
 public:
  /// MPI for a CPU, NCCL for a GPU.
  static std::unique_ptr<Collectives> create(const World& world, at::Device device);
  /// The same, but one rank alone starts no library.
  static std::unique_ptr<Collectives> create_if_needed(const World& world, at::Device device);
  virtual ~Collectives() = default;

  /// The root's fp32 tensor becomes the sum of all.
  virtual void reduce(const Tensor& tensor, int root) = 0;
  /// Every rank's does. Unless it is fp32, no element may be other than zero on two ranks.
  virtual void all_reduce(const Tensor& tensor) = 0;
  virtual void broadcast(const Tensor& tensor, int root) = 0;
  /// Lets started exchanges move on, without waiting for them.
  virtual void progress() {}
  /// Later work on the device sees the results.
  virtual void wait() = 0;
};

std::unique_ptr<Collectives> make_nccl_collectives(const World& world, at::Device device);

}  // namespace gourmet
