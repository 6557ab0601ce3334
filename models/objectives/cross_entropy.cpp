#include "models/objectives/cross_entropy.h"

#include "models/kernels/logits.h"

namespace gourmet {

TokenLosses cross_entropy(const Tensor& states, const OutputLayer& output, const Tokens& references, const Rows& rows,
                          double smoothing, Mode mode) {
  // Enough rows to repay reading the output matrix three times.
  const int64_t most_rows = states.is_cpu() ? 384 : 4096;
  const bool training = mode == Mode::training;
  TokenLosses result{at::empty({rows.count(), 2}, states.options().dtype(at::kFloat)),
                     training ? at::empty_like(states) : Tensor()};
  for (const LanguageSegment& segment : output.segments(rows)) {
    const OutputClasses classes = output.classes(segment.language);
    std::vector<int32_t> indices(segment.size);
    for (int64_t i = 0; i < segment.size; ++i) indices[i] = classes.index_of(references[segment.begin + i]);
    const Tensor wanted = upload(indices, states.device());
    const Tensor d_weights = training ? classes.gradient_buffer() : Tensor();

    const int64_t chunks = (segment.size + most_rows - 1) / most_rows;
    for (int64_t i = 0; i < chunks; ++i) {
      const int64_t first = segment.size * i / chunks;
      const LanguageSegment chunk{segment.language, segment.begin + first, segment.size * (i + 1) / chunks - first};
      const Tensor logits = classes.weights.project(chunk.of(states));
      smoothed_cross_entropy_(logits, wanted.narrow(0, first, chunk.size), smoothing, chunk.of(result.losses));
      if (!training) continue;
      multiply_into(chunk.of(result.d_states), logits, classes.weights.value);
      multiply_into(d_weights, logits.t(), chunk.of(states), 1);
    }
    if (training) classes.commit_gradient(d_weights);
  }
  return result;
}

}  // namespace gourmet
