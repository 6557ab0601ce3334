#pragma once

#include "models/kernels/rows.h"
#include "models/parameters.h"

namespace gourmet {

/// [width] each or, for LALN (Zhang et al. 2020), [languages, width].
struct Norm {
  const Parameter* gain = nullptr;
  const Parameter* bias = nullptr;
};

/// A sublayer's output on its way to the residual sum: dropout(value + bias). Empty by default.
struct Branch {
  Tensor value;
  const Parameter* bias = nullptr;
  Dropout dropout;
};

struct NormedSum {
  Tensor sum;
  Tensor normed;
};

/// residual + branch, and its layer norm, in one pass over [tokens, width].
NormedSum add_norm(const Tensor& residual, const Branch& branch, const Norm& norm, const Rows& rows);

}  // namespace gourmet
