#include "models/kernels/matrix.h"

#include <ATen/core/LegacyTypeDispatch.h>

#include "models/kernels/cuda/dense_product.h"
#include "models/kernels/few_rows.h"
#include "models/kernels/launch.h"
#include "models/kernels/onednn.h"

namespace gourmet {
namespace {

using kernels::data;
using kernels::ProjectFewRows;

thread_local double operations = 0;

struct Operand {
  char order;
  int64_t leading;
};

Operand operand(const Tensor& matrix) {
  if (matrix.stride(1) == 1 && matrix.stride(0) >= matrix.size(1)) return {'N', matrix.stride(0)};
  TORCH_INTERNAL_ASSERT(matrix.stride(0) == 1);
  return {'T', matrix.stride(1)};
}

/// Counts the product and, on a GPU, queues it.
bool started_on_gpu(const kernels::DenseProduct& product) {
  operations += 2.0 * static_cast<double>(product.a.numel() * product.b.size(-1));
#ifdef GOURMET_CUDA
  if (product.a.is_cuda()) kernels::multiply_on_cuda(product);
#endif
  return product.a.is_cuda();
}

}  // namespace

void multiply_into(const Tensor& out, const Tensor& a, const Tensor& b, float keep, float scale) {
  if (started_on_gpu({out, a, b, keep, scale})) return;
  if (a.scalar_type() == at::kFloat) {
    const Operand left = operand(a);
    const Operand right = operand(b);
    if (left.order == 'N' && right.order == 'T' && keep == 0 && scale == 1 &&
        ProjectFewRows::pays(a.size(0), a.size(1))) {
      const auto size = [](const Tensor& matrix, int dimension) { return static_cast<int>(matrix.size(dimension)); };
      const ProjectFewRows kernel{{data<float>(a), left.leading},
                                  {data<float>(b), right.leading},
                                  kernels::tile<float>(out),
                                  size(a, 0),
                                  size(a, 1),
                                  size(b, 1)};
      return kernels::run_on_cpu(kernel, (kernel.outputs + ProjectFewRows::kOutputs - 1) / ProjectFewRows::kOutputs,
                                 b.numel());
    }
    TORCH_CHECK(OneDnn::get().sgemm(left.order, right.order, a.size(0), b.size(1), a.size(1), scale, data<float>(a),
                                    left.leading, data<float>(b), right.leading, keep, data<float>(out),
                                    out.stride(0)) == dnnl_success);
    return;
  }
  const at::AutoDispatchBelowADInplaceOrView unrecorded;
  if (out.scalar_type() == a.scalar_type()) {
    out.addmm_(a, b, keep, scale);
  } else {
    if (keep != 1) keep == 0 ? out.zero_() : out.mul_(keep);
    out.add_(a.mm(b), scale);
  }
}

Tensor multiply(const Tensor& a, const Tensor& b) {
  at::DimVector shape(a.sizes());
  shape.back() = b.size(-1);
  Tensor out = at::empty(shape, a.options());
  multiply_into(out, a, b);
  return out;
}

Tensor project_on_gpu(const Tensor& x, const Tensor& weights, const Tensor& bias, bool rectify) {
  Tensor out = at::empty({x.size(0), weights.size(0)}, x.options());
  TORCH_INTERNAL_ASSERT(x.is_cuda());
  started_on_gpu({out, x, weights.t(), 0, 1, bias.data_ptr(), rectify});
  return out;
}

double matrix_operations() { return operations; }

void count_matrix_operations(double more) { operations += more; }

void Matrix::quantize() {
  const int64_t outputs = value.size(0);
  quantized = at::empty_like(value, at::kChar);
  scales = at::empty({2, outputs}, value.options());
  kernels::launch(kernels::QuantizeWeights{data<float>(value), static_cast<int>(value.size(1)), data<int8_t>(quantized),
                                           data<float>(scales), data<float>(scales) + outputs},
                  outputs, value);
}

Tensor Matrix::project(const Tensor& x) const {
  if (!quantized.defined()) return multiply(x, value.t());
  const int64_t rows = x.size(0);
  const auto inputs = static_cast<int>(quantized.size(1));
  const auto outputs = static_cast<int>(quantized.size(0));
  const Tensor bytes = at::empty_like(x, at::kByte);
  const Tensor ranges = at::empty({rows, 2}, x.options());
  kernels::launch(kernels::QuantizeInputs{data<float>(x), inputs, data<uint8_t>(bytes), data<float>(ranges)}, rows, x);
  Tensor out = at::empty({rows, outputs}, x.options());
  const int32_t no_offset = 0;
  TORCH_CHECK(OneDnn::get().gemm_u8s8s32('N', 'T', 'F', rows, outputs, inputs, 1, data<uint8_t>(bytes), inputs, 0,
                                         data<int8_t>(quantized), inputs, 0, 0, data<int32_t>(out), outputs,
                                         &no_offset) == dnnl_success);
  kernels::launch(kernels::Dequantize{data<uint32_t>(out), outputs, data<float>(ranges), data<float>(scales),
                                      data<float>(scales) + outputs},
                  rows, out);
  return out;
}

}  // namespace gourmet
