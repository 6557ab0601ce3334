#include "models/objectives/cross_entropy.h"

namespace gourmet {
namespace {

/// As smoothed_cross_entropy_, with autograd round it.
void rescored_cross_entropy_(const Tensor& logits, const LogitChunk& chunk, double smoothing, const Tensor& losses,
                             const Rescoring& rescoring) {
  const bool training = at::GradMode::is_enabled();
  const Tensor matrix = chunk.as_matrix(logits);
  const Tensor leaf = matrix.to(at::kFloat, false, /*copy=*/true).set_requires_grad(training);
  const auto [changed, penalty] = rescoring.change(leaf, chunk.first_segment());
  if (!changed.is_same(leaf)) matrix.copy_(changed.detach());
  smoothed_cross_entropy_(logits, chunk.rows, smoothing, losses);
  const Tensor weights = chunk.of(rescoring.weights);
  if (penalty.defined()) losses.select(1, 0).addcmul_(penalty.detach(), weights);
  if (!training) return;
  backpropagate({changed, penalty}, {matrix.mul(weights.unsqueeze(1)), weights});
  matrix.copy_(leaf.grad());
}

}  // namespace

CrossEntropy::CrossEntropy(const OutputLayer& output, const Rows& rows, const Tokens& references, Staging& staging,
                           bool by_language) {
  const std::vector<LanguageSegment> segments = output.segments(rows);
  if (staging.grouped() && output.per_language() && !by_language) {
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

TokenLosses CrossEntropy::operator()(const Tensor& states, double smoothing, Mode mode,
                                     const Rescoring& rescoring) const {
  const bool training = mode == Mode::training;
  TokenLosses result{at::empty({states.size(0), 2}, states.options().dtype(at::kFloat)),
                     training ? at::empty_like(states) : Tensor()};
  for (const auto& [stack, chunks] : parts_) {
    const Matrix weights{stack.gather()};
    const Tensor d_weights = training ? stack.gradient_buffer() : Tensor();
    float keep = stack.buffer_holds_gradient() ? 1 : 0;
    for (const LogitChunk& chunk : chunks) {
      const Tensor logits = chunk.logits(states, weights);
      rescoring.change ? rescored_cross_entropy_(logits, chunk, smoothing, chunk.of(result.losses), rescoring)
                       : smoothed_cross_entropy_(logits, chunk.rows, smoothing, chunk.of(result.losses));
      if (training) chunk.backward(logits, states, weights.value, result.d_states, d_weights, std::exchange(keep, 1));
    }
    if (training) stack.commit_gradient(d_weights);
  }
  return result;
}

}  // namespace gourmet
