#pragma once

#include "models/tensor.h"

namespace gourmet {

/// Finds an orthogonal W such that one normalising flow g takes both `from` W and `to` to N(0, I) (GoURMET D4.1,
/// section 3.3.1): it raises the mean of log N(g(x)) + log |det g'(x)| over both, beginning with W = `start`.
/// g is a linear map and then affine couplings (Kingma and Dhariwal 2018). Rows are of length 1, and in fp64.
Tensor align_by_flows(const Tensor& from, const Tensor& to, const Tensor& start, int steps, uint64_t seed);

/// A start that needs no known pair: it turns each principal axis of `from` onto that of `to`, with like skew.
Tensor match_principal_axes(const Tensor& from, const Tensor& to);

}  // namespace gourmet
