#pragma once

#include <cstddef>
#include <cstdint>

namespace gourmet::kernels {

/// A row-major matrix somewhere in a flat buffer.
struct Block {
  int64_t offset;
  int32_t rows;
  int32_t columns;
};

/// out[i] <- keep * out[i] + a[i] b[i] for many i in one launch, with the shapes read on the device. Offsets and column
/// counts are multiples of 8. All is bf16, but `out` is fp32 just when `a` is transposed, as for a weight's gradient.
struct BlockProducts {
  struct Operand {
    void* data;
    const Block* blocks;
    bool transposed;
  };
  Operand out;
  Operand a;
  Operand b;
  int count;
  float keep;
};

/// `scratch` has kScratchPerProduct bytes for each.
void multiply_on_cuda(const BlockProducts& products, void* scratch);
inline constexpr int64_t kScratchPerProduct = 64;

}  // namespace gourmet::kernels
