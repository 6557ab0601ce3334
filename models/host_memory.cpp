#include "models/host_memory.h"

#include <c10/core/CPUAllocator.h>
#include <c10/core/impl/alloc_cpu.h>
#include <sys/mman.h>

#include "common/errors.h"
#include "common/heap.h"

namespace gourmet {
namespace {

void* allocate_or_explain(size_t bytes) {
  try {
    return c10::alloc_cpu(bytes);
  } catch (const c10::Error&) {
    throw UserError(
        "there is no memory for {} more bytes; give the job more or, in training, lower train.micro_batch_tokens",
        bytes);
  }
}

/// Asks for huge pages behind large tensors. LibTorch's own switch for that also aligns every small tensor to a page,
/// where they all compete for the same cache sets.
class HugePageAllocator : public c10::Allocator {
 public:
  c10::DataPtr allocate(size_t bytes) override {
    constexpr uintptr_t kHugePage = 1 << 21;
    constexpr uintptr_t kPage = 1 << 12;
    void* data = allocate_or_explain(bytes);
    if (bytes >= kHugePage) {
      const uintptr_t into_page = reinterpret_cast<uintptr_t>(data) % kPage;
      madvise(static_cast<char*>(data) - into_page, bytes + into_page, MADV_HUGEPAGE);
    }
    return {data, data, raw_deleter(), at::kCPU};
  }

  c10::DeleterFnPtr raw_deleter() const override { return c10::free_cpu; }
  void copy_data(void* to, const void* from, size_t bytes) const override { default_copy_data(to, from, bytes); }
};

}  // namespace

void tune_host_memory() {
  keep_freed_memory();
  static HugePageAllocator allocator;
  c10::SetCPUAllocator(&allocator);
}

}  // namespace gourmet
