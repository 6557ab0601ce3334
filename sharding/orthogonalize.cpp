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

constexpr int64_t kCpuBlock = 128;

bool small_and_square(int64_t rows, int64_t columns) { return rows == columns && rows <= 2 * kCpuBlock; }

/// out <- keep * out + scale * a b, where the result is known to be symmetric: a CPU computes the upper blocks only.
void symmetric_product_into(const Tensor& out, const Tensor& a, const Tensor& b, float keep = 0, float scale = 1) {
  if (!out.is_cpu()) return multiply_into(out, a, b, keep, scale);
  const int64_t size = out.size(0);
  for (int64_t top = 0; top < size; top += kCpuBlock) {
    const int64_t bottom = std::min(top + kCpuBlock, size);
    const Tensor strip = out.slice(0, top, bottom);
    multiply_into(strip.slice(1, top), a.slice(0, top, bottom), b.slice(1, top), keep, scale);
    if (top > 0) strip.slice(1, 0, top).copy_(out.slice(0, 0, top).slice(1, top, bottom).t());
  }
}

Tensor symmetric_product(const Tensor& a, const Tensor& b) {
  at::DimVector shape(a.sizes());
  shape.back() = a.size(-2);
  Tensor out = at::empty(shape, a.options());
  symmetric_product_into(out, a, b);
  return out;
}

/// a I + b G + c G^2
Tensor polynomial(const Tensor& gram, const Quintic& step) {
  Tensor result = gram.clone();
  symmetric_product_into(result, gram, gram, step.b, step.c);
  result.diagonal(0, -2, -1).add_(step.a);
  return result;
}

}  // namespace

// With X wide and G = X X^T, a step is X <- P X for P = polynomial(G). In fp32, X is left alone until the end: G <- P G
// P, and the P's multiply up. All of these are small, symmetric and commute. bf16 is too coarse for that.
Tensor orthogonalize(const Tensor& matrix) {
  const bool tall = matrix.size(-2) > matrix.size(-1);
  // A small square matrix gains nothing by it.
  const bool deferred = matrix.scalar_type() == at::kFloat && !small_and_square(matrix.size(-2), matrix.size(-1));
  const auto gram_of = [&](const Tensor& x) {
    return tall ? symmetric_product(x.mT(), x) : symmetric_product(x, x.mT());
  };

  // X is to be divided by sqrt(|G|), a bound on its largest singular value; the first P does that on its way.
  Tensor x = matrix;
  Tensor gram = gram_of(x);
  const Tensor bound = gram.norm(2, {-2, -1}, /*keepdim=*/true).add_(1e-18);
  gram.div_(bound);
  Tensor p = polynomial(gram, kSteps[0]);
  Tensor pending = p.div(bound.sqrt());
  for (const Quintic& step : std::span(kSteps).subspan(1)) {
    if (!deferred) x = tall ? multiply(x, pending) : multiply(pending, x);
    gram = deferred ? symmetric_product(p, symmetric_product(gram, p)) : gram_of(x);
    p = polynomial(gram, step);
    pending = deferred ? symmetric_product(p, pending) : p;
  }
  return tall ? multiply(x, pending) : multiply(pending, x);
}

double orthogonalization_work(int64_t rows, int64_t columns) {
  const auto small = static_cast<double>(std::min(rows, columns));
  const auto large = static_cast<double>(std::max(rows, columns));
  const double steps = kSteps.size();
  return small * small * (small_and_square(rows, columns) ? 3 * steps * small : (4 * steps - 3) * small + 2 * large);
}

}  // namespace gourmet
