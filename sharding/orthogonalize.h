#pragma once

#include "models/tensor.h"

namespace gourmet {

/// About U V^T for a matrix U S V^T, or on a GPU for each of a stack: Muon's step (Jordan et al. 2024). Singular values
/// down to a hundredth of the largest come out between 0.6 and 1.4, and smaller ones shrink.
Tensor orthogonalize(const Tensor& matrix);

/// In proportion to the time that it takes.
double orthogonalization_work(int64_t rows, int64_t columns);

}  // namespace gourmet
