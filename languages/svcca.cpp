#include "languages/svcca.h"

#include <ATen/ops/linalg_svd.h>

#include <cmath>

namespace gourmet {

Tensor leading_components(const Tensor& points, double share) {
  const auto [u, values, v] = at::linalg_svd(points, /*full_matrices=*/false);
  const Tensor components = u.mul(values);
  const Tensor variances = components.var(at::IntArrayRef{0}, /*unbiased=*/false).cumsum(0);
  return components.slice(1, 0, variances.lt(variances[-1].mul(share)).sum().item<int64_t>() + 1);
}

// With each centred view as U S V^T, the singular values of U_0^T U_1 are the correlations.
Cca::Cca(const Tensor& first, const Tensor& second) : means_{first.mean(0), second.mean(0)} {
  std::array<Tensor, 2> bases;
  for (const int view : {0, 1}) {
    const auto [u, values, v] = at::linalg_svd((view == 0 ? first : second).sub(means_[view]), /*full_matrices=*/false);
    const auto rank = values.gt(values[0].mul(1e-8)).sum().item<int64_t>();
    bases[view] = u.slice(1, 0, rank);
    directions_[view] = v.t().div(values).slice(1, 0, rank).mul(std::sqrt(first.size(0)));
  }
  const auto [u, values, v] = at::linalg_svd(bases[0].t().mm(bases[1]), /*full_matrices=*/false);
  correlations_ = values;
  directions_ = {directions_[0].mm(u), directions_[1].mm(v.t())};
}

Tensor Cca::project(int view, const Tensor& points, int64_t count) const {
  return points.sub(means_[view]).mm(directions_[view].slice(1, 0, count));
}

}  // namespace gourmet
