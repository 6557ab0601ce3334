#pragma once

#include "models/kernels/cuda/block_products.h"
#include "models/staging.h"

/// Products with a matrix for each language.
namespace gourmet {

using kernels::Block;

struct Blocks {
  /// The same in every batch of this shape.
  explicit Blocks(std::vector<Block> fixed = {}) : list(std::move(fixed)) {}
  Blocks(std::vector<Block> varying, Staging& staging);

  std::vector<Block> list;
  Staged<Block> staged;
};

/// Blocks of a contiguous tensor.
struct BlocksOf {
  const Tensor& buffer;
  const Blocks& blocks;
  bool transposed = false;

  BlocksOf t() const { return {buffer, blocks, !transposed}; }
  Tensor operator[](size_t index) const;
};

/// out[i] <- keep * out[i] + a[i] b[i]. `out` is an fp32 gradient if `a` is transposed, and else of their type.
void multiply_blocks(const BlocksOf& out, const BlocksOf& a, const BlocksOf& b, float keep = 0);

}  // namespace gourmet
