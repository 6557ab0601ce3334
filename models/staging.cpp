#include "models/staging.h"

#include <bit>

#include "models/cuda/graphs.h"
#include "models/device_memory.h"

namespace gourmet {

int64_t Staging::append(std::span<const std::byte> bytes) {
  constexpr size_t kAlignment = 16;
  bytes_.resize((bytes_.size() + kAlignment - 1) / kAlignment * kAlignment);
  const int64_t offset = std::ssize(bytes_);
  bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
  depend_on(std::ssize(bytes));
  return offset;
}

int64_t Staging::room(int64_t count, int sizes_per_doubling) {
  // Less than this saves no time.
  constexpr int64_t kFinestStep = 64;
  if (layout_ != Layout::replayed) return count;
  const int64_t step = std::max<int64_t>(std::bit_floor<uint64_t>(count) / sizes_per_doubling, kFinestStep);
  const int64_t padded = std::max((count + step - 1) / step * step, step);
  depend_on(padded);
  return padded;
}

void Staging::seal() {
  if (device_.is_cpu() || pinned_.defined()) return;
  pinned_ = transfer_buffer(std::ssize(bytes_), at::kByte, device_);
  std::ranges::copy(bytes_, static_cast<std::byte*>(pinned_.data_ptr()));
}

std::vector<Tensor> Staging::run(const Work& work) { return run(work, layout_ == Layout::replayed); }

std::vector<Tensor> Staging::run_eagerly(const Work& work) { return run(work, false); }

std::vector<Tensor> Staging::run(const Work& work, [[maybe_unused]] bool replay) {
#ifdef GOURMET_CUDA
  if (device_.is_cuda()) {
    seal();
    return run_on_gpu(pinned_, replay ? &shape_ : nullptr, [&](const Tensor& lists) {
      on_device_ = lists;
      sent_ = static_cast<const std::byte*>(lists.data_ptr());
      return work();
    });
  }
#endif
  sent_ = bytes_.data();
  return work();
}

void when_reached(const std::function<void()>& action) {
#ifdef GOURMET_CUDA
  if (defer_on_gpu(action)) return;
#endif
  action();
}

}  // namespace gourmet
