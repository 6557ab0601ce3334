#pragma once

#include "models/transformer/class_stack.h"
#include "models/transformer/transformer.h"

namespace gourmet {

struct TokenLosses {
  /// [tokens, 2] in fp32: label-smoothed, plain.
  Tensor losses;
  /// In training, the gradient of the smoothed losses' sum.
  Tensor d_states;
};

/// Projects states to logits, scores them and, in training, differentiates, a chunk of rows at a time: logits over the
/// whole vocabulary never exist for a whole batch.
class CrossEntropy {
 public:
  /// A row with a negative reference counts for nothing.
  CrossEntropy(const OutputLayer& output, const Rows& rows, const Tokens& references, Staging& staging);

  /// states: [tokens, width]. The output layer's gradient is added here.
  TokenLosses operator()(const Tensor& states, double smoothing, Mode mode) const;

 private:
  struct Part {
    ClassStack stack;
    std::vector<LogitChunk> chunks;
  };

  std::vector<Part> parts_;
};

}  // namespace gourmet
