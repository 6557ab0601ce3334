#pragma once

#include "models/kernels/arithmetic/all.h"
#include "models/kernels/device_loops.h"
#include "models/tensor.h"

/// What front functions need to hand tensors to kernels.
namespace gourmet::kernels {

/// Null for an undefined tensor.
template <class T>
T* data(const Tensor& tensor) {
  return tensor.defined() ? static_cast<T*>(tensor.data_ptr()) : nullptr;
}

template <class T>
Tile<T> tile(const Tensor& matrix) {
  return {data<T>(matrix), matrix.stride(0)};
}

/// Calls a generic lambda with the kernels' name for the tensor's type.
template <class F>
void with_type_of(const Tensor& tensor, const F& f) {
  if (tensor.scalar_type() == at::kFloat) return f.template operator()<float>();
  TORCH_INTERNAL_ASSERT(tensor.scalar_type() == at::kBFloat16);
  f.template operator()<Bf16>();
}

/// Runs a kernel on the device of `main`, the largest tensor that it touches, whose rows are as long as the kernel's.
template <class Kernel>
void launch(const Kernel& kernel, int64_t items, const Tensor& main) {
  if (items == 0) return;
#ifdef GOURMET_CUDA
  if (main.is_cuda()) return run_on_cuda(kernel, items, main.numel(), main.dim() < 2 || main.size(-1) % 8 == 0);
#endif
  run_on_cpu(kernel, items, main.numel());
}

template <class Kernel>
void launch_on_spans(const Kernel& kernel, const Tensor& main) {
  launch(kernel, Span::count_in(main.numel()), main);
}

inline Tensor float_scratch(at::IntArrayRef shape, const Tensor& beside) {
  return at::empty(shape, beside.options().dtype(at::kFloat));
}

}  // namespace gourmet::kernels
