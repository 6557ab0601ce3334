#include "models/kernels/norm.h"

#include "models/kernels/autograd.h"
#include "models/kernels/launch.h"
#include "models/kernels/linear.h"

namespace gourmet {

using namespace kernels;

NormedSum add_norm(const Tensor& residual, const Branch& branch, const Norm& norm, const Rows& rows) {
  const bool adds = branch.value.defined();
  const auto width = static_cast<int>(residual.size(1));
  const int32_t* languages = norm.gain->first_language_row >= 0 ? rows.languages.data() : nullptr;
  const DropoutMask mask = branch.dropout.mask(rows);
  const Tensor sum = adds ? at::empty_like(residual) : residual;
  const Tensor normed = at::empty_like(residual);
  const Tensor moments = float_scratch({rows.count(), 2}, residual);
  with_type_of(residual, [&]<class T>() {
    launch(AddNorm<T>{data<T>(residual), data<T>(branch.value), adds ? data<T>(branch.bias->value) : nullptr, mask,
                      data<T>(norm.gain->value), data<T>(norm.bias->value), languages, width, data<T>(sum),
                      data<T>(normed), data<float>(moments)},
           rows.count(), residual);
  });
  if (!at::GradMode::is_enabled()) return {sum, normed};

  record({residual, branch.value}, {normed, adds ? sum : Tensor()}, {norm.gain, norm.bias, branch.bias},
         [=, sum = sum.detach(), branch_bias = branch.bias, &rows](const Tensors& d) {
           const Tensor d_residual = at::empty_like(sum);
           const Tensor d_branch = adds ? at::empty_like(sum) : Tensor();
           const Tensor means = at::empty_like(moments);
           const Tensor partial = float_scratch({rows.block_count(), 3, width}, sum);
           with_type_of(sum, [&]<class T>() {
             launch(
                 AddNormBackward<T>{data<T>(sum), data<float>(moments), data<T>(norm.gain->value), languages,
                                    rows.blocks.data(), mask, width, data<T>(d[0]), data<T>(d[1]), data<T>(d_residual),
                                    data<T>(adds ? d_branch : d_residual), data<float>(means), data<float>(partial)},
                 rows.block_count(), sum);
           });
           add_block_sums(partial, {norm.gain, norm.bias, branch_bias}, rows);
           return Tensors{d_residual, d_branch};
         });
  return {sum, normed};
}

}  // namespace gourmet
