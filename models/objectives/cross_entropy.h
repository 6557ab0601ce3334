#pragma once

#include "models/transformer/transformer.h"

namespace gourmet {

struct TokenLosses {
  /// [tokens, 2] in fp32: label-smoothed, plain.
  Tensor losses;
  /// In training, the gradient of the smoothed losses' sum.
  Tensor d_states;
};

/// Projects states of [tokens, width] to logits, scores them and, in training, differentiates, a chunk of rows at a
/// time: the logits of a whole batch never exist. The output layer's gradient is added here.
TokenLosses cross_entropy(const Tensor& states, const OutputLayer& output, const Tokens& references, const Rows& rows,
                          double smoothing, Mode mode);

}  // namespace gourmet
