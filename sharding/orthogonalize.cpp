#include "sharding/orthogonalize.h"

#include <array>

#include "models/kernels/matrix.h"

namespace gourmet {
namespace {

/// s -> a s + b s^3 + c s^5 on each singular value.
struct Quintic {
  float a;
  float b;
  float c;
};

/// Each is the minimax approximation of 1 on the range that the one before leaves, from [0.008, 1] on (the method of
/// Amsel et al. 2025, by the Remez algorithm, with a 2% margin above the range for rounding).
constexpr std::array<Quintic, 3> kSteps{{
    {7.57382F, -20.89144F, 14.75757F},
    {3.86730F, -3.05269F, 0.62674F},
    {2.83124F, -2.04365F, 0.43274F},
}};

/// a I + b G + c G^2
Tensor polynomial(const Tensor& gram, const Quintic& step) {
  Tensor result = gram.clone();
  multiply_into(result, gram, gram, step.b, step.c);
  result.diagonal().add_(step.a);
  return result;
}

}  // namespace

// With X wide and G = X X^T, a step is X <- P X for P = polynomial(G). An oblong X is better left alone until the end:
// G <- P G P, and the P's multiply up, all in the small dimension. That needs fp32, so a GPU takes the plain way in
// bf16.
Tensor orthogonalize(const Tensor& matrix) {
  const bool tall = matrix.size(0) > matrix.size(1);
  const bool in_small_dimension = matrix.is_cpu() && matrix.size(0) != matrix.size(1);
  const auto gram_of = [&](const Tensor& x) { return tall ? multiply(x.t(), x) : multiply(x, x.t()); };
  const auto apply = [&](const Tensor& p, const Tensor& x) { return tall ? multiply(x, p) : multiply(p, x); };

  // Divided first by its own norm, so that no square underflows; then by sqrt(|G|), a tighter bound on the largest
  // singular value.
  Tensor x = matrix.div(matrix.norm().add_(1e-20));
  if (!x.is_cpu()) x = x.to(at::kBFloat16);
  Tensor gram = gram_of(x);
  const Tensor bound = gram.norm().add_(1e-20);
  gram.div_(bound);
  x.div_(bound.sqrt());

  Tensor pending;
  for (size_t i = 0; i < kSteps.size(); ++i) {
    const Tensor p = polynomial(gram, kSteps.at(i));
    if (in_small_dimension) {
      pending = i == 0 ? p : multiply(p, pending);
    } else {
      x = apply(p, x);
    }
    if (i + 1 < kSteps.size()) gram = in_small_dimension ? multiply(p, multiply(gram, p)) : gram_of(x);
  }
  return in_small_dimension ? apply(pending, x) : x;
}

double orthogonalization_work(int64_t rows, int64_t columns) {
  const auto small = static_cast<double>(std::min(rows, columns));
  const auto large = static_cast<double>(std::max(rows, columns));
  const double steps = kSteps.size();
  return small * small * (rows == columns ? 3 * steps * small : (4 * steps - 3) * small + 2 * large);
}

}  // namespace gourmet
