#pragma once

#include "models/kernels/arithmetic/scalar.h"

/// Kernels that set and update weights. An item is a span of elements.
namespace gourmet::kernels {

/// Uniform in (-bound, bound); the same on every device.
template <class T>
struct FillUniform {
  T* values;
  int64_t size;
  uint32_t key;
  float bound;

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t item) const {
    const Span span(item, size);
    team.each(span.size, [&](int i) {
      const auto bits = static_cast<int32_t>(random_bits(key, static_cast<uint32_t>(span.first + i)));
      put(values[span.first + i], static_cast<float>(bits) * 0x1p-31F * bound);
    });
  }
};

struct SumSquares {
  const float* values;
  int64_t size;
  float* sums;  // [spans]

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t item) const {
    const Span span(item, size);
    const float* x = values + span.first;
    const float total = team.sum(span.size, [&](auto i) { return get(x, i) * get(x, i); });
    team.once([&] { sums[item] = total; });
  }
};

/// Moments of rows that get no gradient decay for ever; this stops them short of slow subnormal numbers.
template <class Value>
GOURMET_KERNEL Value flush_tiny(Value value) {
  return lanewise([](float x) { return fabsf(x) < 1e-30F ? 0.0F : x; }, value);
}

/// m <- b1 m + (1 - b1) g; v <- b2 v + (1 - b2) g^2; w <- shrink w - step m / (sqrt(v) correction + eps).
template <class T>
struct AdamStep {
  float* weights;
  T* model;  // gets a copy of the weights, and may be the weights themselves
  const float* gradient;
  float* first_moment;
  float* second_moment;
  int64_t size;
  float gradient_scale;
  float beta1;
  float beta2;
  float step;        // rate / (1 - b1^t)
  float correction;  // 1 / sqrt(1 - b2^t)
  float shrink;      // 1 - rate * weight decay

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t item) const {
    const Span span(item, size);
    const int64_t at = span.first;
    const auto change = [&](float m, float v) { return step * m / (sqrtf(v) * correction + 1e-8F); };
    team.each(span.size, [&](auto i) {
      const auto g = get(gradient + at, i) * gradient_scale;
      const auto m = flush_tiny(beta1 * get(first_moment + at, i) + (1 - beta1) * g);
      const auto v = flush_tiny(beta2 * get(second_moment + at, i) + (1 - beta2) * g * g);
      const auto w = shrink * get(weights + at, i) - lanewise(change, m, v);
      put(first_moment + at, i, m);
      put(second_moment + at, i, v);
      put(weights + at, i, w);
      put(model + at, i, w);
    });
  }
};

/// Matrices of one size at several places of a flat buffer, which are worked on as one stack.
struct MatrixPlaces {
  const int64_t* offsets;
  int64_t size;

  /// Calls f(the span's size, its place in the flat buffer, its place in the stack).
  template <class F>
  GOURMET_KERNEL void at_item(int64_t item, F f) const {
    const int64_t matrix = item / Span::count_in(size);
    const Span span(item % Span::count_in(size), size);
    f(span.size, offsets[matrix] + span.first, matrix * size + span.first);
  }
};

/// m <- beta m + g; the stack gets the look-ahead g + beta m.
template <class T>
struct NesterovMomentum {
  MatrixPlaces places;
  const float* gradient;
  float* momentum;
  float gradient_scale;
  float beta;
  T* stack;

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t item) const {
    places.at_item(item, [&](int size, int64_t at, int64_t stacked) {
      team.each(size, [&](auto i) {
        const auto g = get(gradient + at, i) * gradient_scale;
        const auto m = flush_tiny(beta * get(momentum + at, i) + g);
        put(momentum + at, i, m);
        put(stack + stacked, i, g + beta * m);
      });
    });
  }
};

/// w <- shrink w + scale * update
template <class T>
struct AddUpdates {
  MatrixPlaces places;
  const T* stack;
  float shrink;
  float scale;
  float* weights;
  T* model;  // as in AdamStep

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t item) const {
    places.at_item(item, [&](int size, int64_t at, int64_t stacked) {
      team.each(size, [&](auto i) {
        const auto w = shrink * get(weights + at, i) + scale * get(stack + stacked, i);
        put(weights + at, i, w);
        put(model + at, i, w);
      });
    });
  }
};

}  // namespace gourmet::kernels
