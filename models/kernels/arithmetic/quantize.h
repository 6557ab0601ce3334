#pragma once

#include "models/kernels/arithmetic/scalar.h"

namespace gourmet::kernels {

/// For x above -256. Unlike lround, it vectorises.
GOURMET_KERNEL int32_t nearest(float x) { return static_cast<int32_t>(x + 256.5F) - 256; }

/// w ~ step * q by rows, with q in [-63, 63]: without VNNI, x86 adds two u8 * s8 products in 16 bits, and 7-bit
/// weights cannot overflow that. An item is a row.
struct QuantizeWeights {
  const float* weights;
  int width;
  int8_t* quantized;
  float* steps;
  float* sums;  // of the rounded weights

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t row) const {
    const float* w = weights + row * width;
    int8_t* q = quantized + row * width;
    const float step = (team.max(width, [&](int i) { return fabsf(w[i]); }) + 1e-20F) / 63;
    const float inverse = 1 / step;
    team.each(width, [&](int i) { q[i] = static_cast<int8_t>(nearest(w[i] * inverse)); });
    const float total = team.sum(width, [&](int i) { return static_cast<float>(q[i]); });
    team.once([&] {
      steps[row] = step;
      sums[row] = total * step;
    });
  }
};

/// x ~ low + step * q by rows, with q in [0, 255]. The offset gives ReLU outputs all eight bits. An item is a row.
struct QuantizeInputs {
  const float* inputs;
  int width;
  uint8_t* quantized;
  float* ranges;  // [rows, 2]: low, step

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t row) const {
    const float* x = inputs + row * width;
    uint8_t* q = quantized + row * width;
    const float low = -team.max(width, [&](int i) { return -x[i]; });
    const float step = (team.max(width, [&](int i) { return x[i]; }) - low + 1e-20F) / 255;
    const float inverse = 1 / step;
    team.each(width, [&](int i) { q[i] = static_cast<uint8_t>(nearest((x[i] - low) * inverse)); });
    team.once([&] {
      ranges[2 * row] = low;
      ranges[2 * row + 1] = step;
    });
  }
};

/// Turns the integer products of the two into x . w, in place. An item is a row.
struct Dequantize {
  uint32_t* products;  // int32 in, float out
  int width;
  const float* ranges;
  const float* steps;
  const float* sums;

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t row) const {
    uint32_t* out = products + row * width;
    const float low = ranges[2 * row];
    const float step = ranges[2 * row + 1];
    team.each(width, [&](int i) {
      out[i] = bits_of_float(static_cast<float>(static_cast<int32_t>(out[i])) * step * steps[i] + low * sums[i]);
    });
  }
};

}  // namespace gourmet::kernels
