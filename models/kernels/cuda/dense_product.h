#pragma once

#include "models/tensor.h"

namespace gourmet::kernels {

/// out <- keep * out + scale * a b + bias, then a ReLU if asked. Matrices, or equal stacks of them; `a` and `b` may be
/// transposed views.
struct DenseProduct {
  const Tensor& out;
  const Tensor& a;
  const Tensor& b;
  float keep = 0;
  float scale = 1;
  const void* bias = nullptr;
  bool rectify = false;
};

void multiply_on_cuda(const DenseProduct& product);

}  // namespace gourmet::kernels
