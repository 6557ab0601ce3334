#pragma once

#include "models/tensor.h"

/// Matrices are [points, dimensions], in fp64.
namespace gourmet {

/// The points along their fewest leading singular vectors that hold this share of their variance. They are not centred.
Tensor leading_components(const Tensor& points, double share);

/// Canonical correlation analysis of two views of the same points.
class Cca {
 public:
  Cca(const Tensor& first, const Tensor& second);

  /// Descending.
  const Tensor& correlations() const { return correlations_; }
  /// Any points of view 0 or 1, along its first `count` canonical directions, on which the fitted points have
  /// variance 1.
  Tensor project(int view, const Tensor& points, int64_t count) const;

 private:
  std::array<Tensor, 2> means_;
  std::array<Tensor, 2> directions_;
  Tensor correlations_;
};

}  // namespace gourmet
