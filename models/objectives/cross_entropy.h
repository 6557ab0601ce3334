#pragma once

#include "models/aids/lexicon_guide.h"
#include "models/transformer/class_stack.h"

namespace gourmet {

struct TokenLosses {
  /// [tokens, 2] in fp32: label-smoothed, plain.
  Tensor losses;
  /// In training, the gradient of the smoothed losses' sum.
  Tensor d_states;
};

/// Empty by default.
struct Rescoring {
  /// Gets the logits of some rows of one language, as a leaf of autograd.
  std::function<ChangedLogits(const Tensor& logits, const LanguageSegment& rows)> change;
  /// [tokens]: of each row's gradient, and of its penalty.
  Tensor weights;
};

/// Projects states to logits, scores them and, in training, differentiates, a chunk of rows at a time: logits over the
/// whole vocabulary never exist for a whole batch.
class CrossEntropy {
 public:
  /// A row with a negative reference counts for nothing. Rescoring needs chunks `by_language`.
  CrossEntropy(const OutputLayer& output, const Rows& rows, const Tokens& references, Staging& staging,
               bool by_language = false);

  /// states: [tokens, width]. The output layer's gradient is added here.
  TokenLosses operator()(const Tensor& states, double smoothing, Mode mode, const Rescoring& rescoring = {}) const;

 private:
  struct Part {
    ClassStack stack;
    std::vector<LogitChunk> chunks;
  };

  std::vector<Part> parts_;
};

}  // namespace gourmet
