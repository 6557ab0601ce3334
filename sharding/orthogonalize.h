#pragma once

#include "models/tensor.h"

namespace gourmet {

/// weights <- keep * weights + scale * O, where O is about U V^T for an fp32 matrix U S V^T: Muon's step (Jordan et al.
/// 2024). Singular values down to a hundredth of the largest come out between 0.6 and 1.4, and smaller ones shrink.
void add_orthogonalized(const Tensor& weights, const Tensor& matrix, float keep, float scale);

/// In proportion to the time that it takes.
double orthogonalization_work(int64_t rows, int64_t columns);

}  // namespace gourmet
