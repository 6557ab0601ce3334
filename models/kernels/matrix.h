#pragma once

#include "models/tensor.h"

namespace gourmet {

/// out <- keep * out + scale * a b, by the vendor's library. `a` and `b` may be transposed views, and `out` may be fp32
/// when they are not. A GPU also takes stacks of matrices. Autograd does not see it.
void multiply_into(const Tensor& out, const Tensor& a, const Tensor& b, float keep = 0, float scale = 1);
Tensor multiply(const Tensor& a, const Tensor& b);

/// x weights^T + bias, or its ReLU, in one kernel.
Tensor project_on_gpu(const Tensor& x, const Tensor& weights, const Tensor& bias, bool rectify);

/// Floating-point operations of all the products that this thread has asked for.
double matrix_operations();
void count_matrix_operations(double more);

/// Weights of shape [outputs, inputs], with an 8-bit copy if they are for quantised decoding.
struct Matrix {
  Tensor value;
  Tensor quantized;
  /// [2, outputs]: each row's step and sum.
  Tensor scales;

  void quantize();
  /// x value^T, for x of [rows, inputs].
  Tensor project(const Tensor& x) const;
};

}  // namespace gourmet
