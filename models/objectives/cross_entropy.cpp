#include "models/objectives/cross_entropy.h"

namespace gourmet {

CrossEntropy::CrossEntropy(const OutputLayer& output, const Rows& rows, const Tokens& references, Staging& staging) {
  const std::vector<LanguageSegment> segments = output.segments(rows);
  if (staging.grouped() && output.per_language()) {
    Part& all = parts_.emplace_back(ClassStack(output, languages_of(segments), staging));
    all.chunks.emplace_back(all.stack, segments, references, staging);
    return;
  }
  // Enough rows to repay reading the output matrix three times, and to fill a GPU.
  const int64_t most_rows = staging.device().is_cpu() ? 384 : 8448;
  for (const auto& [language, begin, size] : segments) {
    Part& part = parts_.emplace_back(ClassStack(output, {&language, 1}, staging));
    const int64_t chunks = (size + most_rows - 1) / most_rows;
    for (int64_t i = 0; i < chunks; ++i) {
      const int64_t first = size * i / chunks;
      const LanguageSegment chunk{language, begin + first, size * (i + 1) / chunks - first};
      part.chunks.emplace_back(part.stack, std::span(&chunk, 1), references, staging);
    }
  }
}

TokenLosses CrossEntropy::operator()(const Tensor& states, double smoothing, Mode mode) const {
  const bool training = mode == Mode::training;
  TokenLosses result{at::empty({states.size(0), 2}, states.options().dtype(at::kFloat)),
                     training ? at::empty_like(states) : Tensor()};
  for (const auto& [stack, chunks] : parts_) {
    const Matrix weights{stack.gather()};
    const Tensor d_weights = training ? stack.gradient_buffer() : Tensor();
    float keep = stack.buffer_holds_gradient() ? 1 : 0;
    for (const LogitChunk& chunk : chunks) {
      const Tensor logits = chunk.logits(states, weights);
      smoothed_cross_entropy_(logits, chunk.rows, smoothing, chunk.of(result.losses));
      if (training) chunk.backward(logits, states, weights.value, result.d_states, d_weights, std::exchange(keep, 1));
    }
    if (training) stack.commit_gradient(d_weights);
  }
  return result;
}

}  // namespace gourmet
