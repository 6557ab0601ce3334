#include "languages/procrustes.h"

#include <ATen/ops/linalg_svd.h>

namespace gourmet {

Tensor procrustes(const Tensor& from, const Tensor& to) {
  const auto [u, values, v_transposed] =
      at::linalg_svd(from.to(at::kCPU, at::kDouble).t().mm(to.to(at::kCPU, at::kDouble)));
  return u.mm(v_transposed);
}

}  // namespace gourmet
