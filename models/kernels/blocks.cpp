#include "models/kernels/blocks.h"

#include "models/kernels/matrix.h"

namespace gourmet {

Blocks::Blocks(std::vector<Block> varying, Staging& staging) : list(std::move(varying)) {
  if (!staging.grouped()) return;
  list.resize(staging.room(std::ssize(list)));
  staged = staging.add(list);
}

Tensor BlocksOf::operator[](size_t index) const {
  const Block& block = blocks.list[index];
  const Tensor matrix =
      buffer.as_strided({block.rows, block.columns}, {block.columns, 1}, buffer.storage_offset() + block.offset);
  return transposed ? matrix.t() : matrix;
}

void multiply_blocks(const BlocksOf& out, const BlocksOf& a, const BlocksOf& b, float keep) {
  const int count = static_cast<int>(out.blocks.list.size());
#ifdef GOURMET_CUDA
  if (out.blocks.staged.data() != nullptr) {
    const auto operand = [](const BlocksOf& x) {
      return kernels::BlockProducts::Operand{x.buffer.data_ptr(), x.blocks.staged.data(), x.transposed};
    };
    const Tensor scratch = at::empty({count, kernels::kScratchPerProduct}, out.buffer.options().dtype(at::kByte));
    for (int i = 0; i < count; ++i) {
      const Block& left = a.blocks.list[i];
      count_matrix_operations(2.0 * left.rows * left.columns * out.blocks.list[i].columns);
    }
    return kernels::multiply_on_cuda({operand(out), operand(a), operand(b), count, keep}, scratch.data_ptr());
  }
#endif
  for (int i = 0; i < count; ++i) multiply_into(out[i], a[i], b[i], keep);
}

}  // namespace gourmet
