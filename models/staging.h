#pragma once

#include <functional>

#include "models/tensor.h"

namespace gourmet {

class Staging;

/// A list that travels with a batch.
template <class T>
struct Staged {
  const Staging* staging = nullptr;
  int64_t offset = 0;
  int64_t size = 0;

  /// On the device, once the batch has been sent. Null for a list that was never staged.
  const T* data() const;
};

enum class Layout {
  /// The host loops over languages, with a product for each.
  plain,
  /// One launch serves all languages; see Compute::groups_products.
  grouped,
  /// As `grouped`, with sizes padded so that batches repeat them, and the work replayed as a CUDA graph.
  replayed,
};

/// Splits the work on a batch in two. First the host lays out every list that describes it, which needs no weights and
/// so can run ahead. Then the lists go to the device in one copy, and the rest only queues kernels.
///
/// Batches with the same list sizes and dependencies share a graph. So the second part may read a batch only through
/// staged lists, their sizes, results of `room`, and what was named to `depend_on`.
class Staging {
 public:
  Staging(at::Device device, Layout layout) : device_(device), layout_(layout) {}
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;

  at::Device device() const { return device_; }
  bool grouped() const { return layout_ != Layout::plain; }

  template <class T>
  Staged<T> add(const std::vector<T>& values) {
    return {this, append(std::as_bytes(std::span(values))), std::ssize(values)};
  }
  /// The size to pad `count` to: itself or, for replay, the next of a few sizes between two powers of two.
  int64_t room(int64_t count, int sizes_per_doubling = 1);
  void depend_on(int64_t value) { shape_.push_back(value); }
  void depend_on(const Tensor& memory) { depend_on(reinterpret_cast<intptr_t>(memory.data_ptr())); }

  /// Moves the lists to where a GPU can fetch them, if that is not to wait for `run`. Nothing may be added after it.
  void seal();

  using Work = std::function<std::vector<Tensor>()>;
  /// Sends the lists and queues the work. The results of a replay last until the next one.
  std::vector<Tensor> run(const Work& work);
  /// The same with no graph.
  std::vector<Tensor> run_eagerly(const Work& work);

  const std::byte* sent() const { return sent_; }

 private:
  int64_t append(std::span<const std::byte> bytes);
  std::vector<Tensor> run(const Work& work, bool replay);

  at::Device device_;
  Layout layout_;
  std::vector<std::byte> bytes_;
  std::vector<int64_t> shape_;
  Tensor pinned_;
  Tensor on_device_;
  const std::byte* sent_ = nullptr;
};

template <class T>
const T* Staged<T>::data() const {
  return staging != nullptr ? reinterpret_cast<const T*>(staging->sent() + offset) : nullptr;
}

/// For use inside staged work: what `action` queues starts once the device has got this far. On a GPU it is called
/// after the work has all been queued, and again at each replay.
void when_reached(const std::function<void()>& action);

}  // namespace gourmet
