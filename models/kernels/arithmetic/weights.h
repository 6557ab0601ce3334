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
    each_in_span(team, item, size, [&](int64_t i) {
      const auto bits = static_cast<int32_t>(random_bits(key, static_cast<uint32_t>(i)));
      put(values[i], static_cast<float>(bits) * 0x1p-31F * bound);
    });
  }
};

/// Moments of rows that get no gradient decay for ever; this stops them short of slow subnormal numbers.
GOURMET_KERNEL float flush_tiny(float x) { return fabsf(x) < 1e-30F ? 0.0F : x; }

/// m <- b1 m + (1 - b1) g; v <- b2 v + (1 - b2) g^2; w <- shrink w - step m / (sqrt(v) correction + eps).
struct AdamStep {
  float* weights;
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
    each_in_span(team, item, size, [&](int64_t i) {
      const float g = gradient[i] * gradient_scale;
      const float m = first_moment[i] = flush_tiny(beta1 * first_moment[i] + (1 - beta1) * g);
      const float v = second_moment[i] = flush_tiny(beta2 * second_moment[i] + (1 - beta2) * g * g);
      weights[i] = shrink * weights[i] - step * m / (sqrtf(v) * correction + 1e-8F);
    });
  }
};

/// m <- beta m + g; overwrites g with the look-ahead g + beta m.
struct NesterovMomentum {
  float* gradient;
  float* momentum;
  int64_t size;
  float gradient_scale;
  float beta;

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t item) const {
    each_in_span(team, item, size, [&](int64_t i) {
      const float g = gradient[i] * gradient_scale;
      momentum[i] = flush_tiny(beta * momentum[i] + g);
      gradient[i] = g + beta * momentum[i];
    });
  }
};

}  // namespace gourmet::kernels
