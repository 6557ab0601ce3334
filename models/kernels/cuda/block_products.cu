// clang-format off
#include <cutlass/cutlass.h>
#include <cutlass/gemm/kernel/default_gemm_grouped.h>
#include <cutlass/gemm/device/gemm_grouped.h>
// clang-format on

#include "models/kernels/cuda/block_products.h"
#include "models/kernels/cuda/launch.h"

// CUTLASS and not cuBLAS, whose grouped products take their shapes on the host and so cannot be replayed in a graph.
namespace gourmet::kernels {
namespace {

using Half = cutlass::bfloat16_t;
using Shape = cutlass::gemm::GemmCoord;
using cutlass::gemm::GemmShape;
using cutlass::layout::ColumnMajor;
using cutlass::layout::RowMajor;

/// The arrays that CUTLASS reads, for out, a and b in turn.
template <class Out>
struct Tables {
  Tables(void* scratch, int count)
      : out(static_cast<Out**>(scratch)),
        a(reinterpret_cast<Half**>(out + count)),
        b(a + count),
        strides(reinterpret_cast<int64_t*>(b + count)),
        shapes(reinterpret_cast<Shape*>(strides + 3 * count)) {}

  Out** out;
  Half** a;
  Half** b;
  int64_t* strides;
  Shape* shapes;
};

template <class Out>
__global__ void fill_tables(const BlockProducts p, const Tables<Out> tables) {
  const int64_t i = thread_number();
  if (i >= p.count) return;
  const Block out = p.out.blocks[i];
  const Block a = p.a.blocks[i];
  const Block b = p.b.blocks[i];
  tables.out[i] = static_cast<Out*>(p.out.data) + out.offset;
  tables.a[i] = static_cast<Half*>(p.a.data) + a.offset;
  tables.b[i] = static_cast<Half*>(p.b.data) + b.offset;
  tables.strides[i] = out.columns;
  tables.strides[p.count + i] = a.columns;
  tables.strides[2 * p.count + i] = b.columns;
  tables.shapes[i] = {out.rows, out.columns, p.a.transposed ? a.rows : a.columns};
}

template <class LayoutA, class LayoutB, class Out>
void multiply(const BlockProducts& p, void* scratch) {
  constexpr int kAlignment = 8;
  constexpr int kStages = 4;
  using Epilogue = cutlass::epilogue::thread::LinearCombination<Out, 16 / sizeof(Out), float, float>;
  using Gemm = cutlass::gemm::device::GemmGrouped<typename cutlass::gemm::kernel::DefaultGemmGrouped<
      Half, LayoutA, cutlass::ComplexTransform::kNone, kAlignment, Half, LayoutB, cutlass::ComplexTransform::kNone,
      kAlignment, Out, RowMajor, float, cutlass::arch::OpClassTensorOp, cutlass::arch::Sm80, GemmShape<128, 128, 32>,
      GemmShape<64, 64, 32>, GemmShape<16, 8, 16>, Epilogue,
      cutlass::gemm::threadblock::GemmBatchedIdentityThreadblockSwizzle, kStages>::GemmKernel>;
  static const int resident_blocks = Gemm::sufficient();

  const Tables<Out> t(scratch, p.count);
  launch_threads(fill_tables<Out>, p.count, 128, p, t);
  const typename Gemm::Arguments arguments(t.shapes, p.count, resident_blocks, {1, p.keep}, t.a, t.b, t.out, t.out,
                                           t.strides + p.count, t.strides + 2 * p.count, t.strides, t.strides);
  const cutlass::Status status = Gemm()(arguments, nullptr, c10::cuda::getCurrentCUDAStream());
  TORCH_CHECK(status == cutlass::Status::kSuccess, "CUTLASS: ", cutlassGetStatusString(status));
}

}  // namespace

void multiply_on_cuda(const BlockProducts& p, void* scratch) {
  if (p.a.transposed) return multiply<ColumnMajor, RowMajor, float>(p, scratch);
  p.b.transposed ? multiply<RowMajor, ColumnMajor, Half>(p, scratch) : multiply<RowMajor, RowMajor, Half>(p, scratch);
}

}  // namespace gourmet::kernels
