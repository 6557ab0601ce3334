#include "models/kernels/cuda/dense_product.h"

#include <c10/cuda/CUDAStream.h>
#include <cublasLt.h>

// cuBLASLt and not ATen, which can neither fuse a ReLU into a given output nor add bf16 products to an fp32 gradient
// in place. cuBLAS is column-major, so it is asked for out^T = b^T a^T.
namespace gourmet::kernels {
namespace {

void check(cublasStatus_t status) {
  TORCH_CHECK(status == CUBLAS_STATUS_SUCCESS, "cuBLASLt: ", cublasLtGetStatusString(status));
}

template <class Setter, class Descriptor, class Key, class Value>
void set(Setter setter, Descriptor& descriptor, Key key, Value value) {
  check(setter(&descriptor, key, static_cast<const void*>(&value), sizeof value));
}

struct Operand {
  explicit Operand(const Tensor& matrix) : transposed(matrix.stride(-1) != 1 || matrix.stride(-2) < matrix.size(-1)) {
    const int along = transposed ? -2 : -1;
    const int across = transposed ? -1 : -2;
    const int64_t leading = std::max(matrix.stride(across), matrix.size(along));
    check(cublasLtMatrixLayoutInit(&layout, matrix.scalar_type() == at::kFloat ? CUDA_R_32F : CUDA_R_16BF,
                                   matrix.size(along), matrix.size(across), leading));
    const int64_t stacked = matrix.dim() == 3 ? matrix.stride(0) : 0;
    if (matrix.dim() == 3) {
      set(cublasLtMatrixLayoutSetAttribute, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
          static_cast<int32_t>(matrix.size(0)));
      set(cublasLtMatrixLayoutSetAttribute, layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, stacked);
    }
    const uintptr_t bits =
        reinterpret_cast<uintptr_t>(matrix.data_ptr()) | (leading | stacked) * matrix.itemsize() | 16;
    alignment = static_cast<uint32_t>(bits & -bits);
  }

  cublasOperation_t operation() const { return transposed ? CUBLAS_OP_T : CUBLAS_OP_N; }

  bool transposed;
  cublasLtMatrixLayoutOpaque_t layout;
  uint32_t alignment;
};

cublasLtHandle_t library() {
  static cublasLtHandle_t handle = [] {
    cublasLtHandle_t created = nullptr;
    check(cublasLtCreate(&created));
    return created;
  }();
  return handle;
}

}  // namespace

void multiply_on_cuda(const DenseProduct& p) {
  constexpr uint64_t kWorkspaceBytes = 32 << 20;
  Operand first(p.b);
  Operand second(p.a);
  Operand out(p.out);

  cublasLtMatmulDescOpaque_t product;
  check(cublasLtMatmulDescInit(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  set(cublasLtMatmulDescSetAttribute, product, CUBLASLT_MATMUL_DESC_TRANSA, first.operation());
  set(cublasLtMatmulDescSetAttribute, product, CUBLASLT_MATMUL_DESC_TRANSB, second.operation());
  if (p.bias != nullptr) {
    set(cublasLtMatmulDescSetAttribute, product, CUBLASLT_MATMUL_DESC_BIAS_POINTER, p.bias);
    set(cublasLtMatmulDescSetAttribute, product, CUBLASLT_MATMUL_DESC_EPILOGUE,
        p.rectify ? CUBLASLT_EPILOGUE_RELU_BIAS : CUBLASLT_EPILOGUE_BIAS);
  }

  cublasLtMatmulPreferenceOpaque_t limits;
  check(cublasLtMatmulPreferenceInit(&limits));
  const auto limit = [&](auto key, auto value) { set(cublasLtMatmulPreferenceSetAttribute, limits, key, value); };
  limit(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, kWorkspaceBytes);
  limit(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, first.alignment);
  limit(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, second.alignment);
  limit(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, out.alignment);
  limit(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, out.alignment);
  if (p.out.scalar_type() != at::kFloat) {
    limit(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
  }
  // Its first guess, and not a timed choice, which would differ between a run and its resumption.
  cublasLtMatmulHeuristicResult_t choice;
  int found = 0;
  check(cublasLtMatmulAlgoGetHeuristic(library(), &product, &first.layout, &second.layout, &out.layout, &out.layout,
                                       &limits, 1, &choice, &found));
  TORCH_CHECK(found == 1, "cuBLASLt has no kernel for ", p.a.sizes(), " by ", p.b.sizes());

  const Tensor workspace = at::empty({static_cast<int64_t>(choice.workspaceSize)}, p.out.options().dtype(at::kByte));
  check(cublasLtMatmul(library(), &product, &p.scale, p.b.data_ptr(), &first.layout, p.a.data_ptr(), &second.layout,
                       &p.keep, p.out.data_ptr(), &out.layout, p.out.data_ptr(), &out.layout, &choice.algo,
                       workspace.data_ptr(), choice.workspaceSize, c10::cuda::getCurrentCUDAStream()));
}

}  // namespace gourmet::kernels
