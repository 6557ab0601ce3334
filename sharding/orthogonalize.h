#pragma once

#include "models/tensor.h"

namespace gourmet {

/// For an fp32 matrix U S V^T, about U V^T: Muon's step (Jordan et al. 2024). Singular values down to a hundredth of
/// the largest come out between 0.6 and 1.4, and smaller ones shrink towards zero.
Tensor orthogonalize(const Tensor& matrix);

/// In proportion to the time that it takes.
double orthogonalization_work(int64_t rows, int64_t columns);

}  // namespace gourmet
