#pragma once

#include "models/tensor.h"

namespace gourmet {

/// The orthogonal R that minimises |from R - to|^2: with U S V^T = from^T to, it is U V^T.
/// from, to: [points, width]. The result is in fp64, on the CPU.
Tensor procrustes(const Tensor& from, const Tensor& to);

}  // namespace gourmet
