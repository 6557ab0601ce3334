#pragma once

#include "models/kernels/arithmetic/scalar.h"

namespace gourmet::kernels {

inline constexpr float kNormEpsilon = 1e-5F;

/// sum = residual + dropout(branch + branch_bias); normed = gain[t] * (sum - mean) / sqrt(variance + eps) + bias[t].
/// With no branch, the sum is the residual and is not written. An item is a row.
template <class T>
struct AddNorm {
  const T* residual;
  const T* branch;
  const T* branch_bias;
  DropoutMask dropout;
  const T* gain;
  const T* bias;
  const int32_t* languages;  // [rows]; null if the gain and bias have one row
  int width;
  T* sum;
  T* normed;
  float* moments;  // [rows, 2]: mean, 1 / deviation

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t row) const {
    const int64_t at = row * width;
    if (branch != nullptr) {
      dropout.for_row(row, [&](auto factor) {
        team.each(width, [&](int i) {
          put(sum[at + i], get(residual[at + i]) + factor(i) * (get(branch[at + i]) + get(branch_bias[i])));
        });
      });
    }
    const T* x = (branch != nullptr ? sum : residual) + at;
    const float mean = team.sum(width, [&](int i) { return get(x[i]); }) / width;
    const float variance = team.sum(width, [&](int i) { return (get(x[i]) - mean) * (get(x[i]) - mean); }) / width;
    const float scale = 1 / sqrtf(variance + kNormEpsilon);
    const int64_t own = languages != nullptr ? int64_t{languages[row]} * width : 0;
    team.each(width, [&](int i) {
      put(normed[at + i], (get(x[i]) - mean) * scale * get(gain[own + i]) + get(bias[own + i]));
    });
    team.once([&] {
      moments[2 * row] = mean;
      moments[2 * row + 1] = scale;
    });
  }
};

/// An item is a block of rows of one language. It leaves the block's share of the gain, bias and branch-bias gradients
/// in `partial`, for SumBlocks: no atomics, so the result repeats bit for bit.
template <class T>
struct AddNormBackward {
  const T* sum;
  const float* moments;
  const T* gain;
  const int32_t* languages;
  const int32_t* blocks;  // [blocks + 1] first rows
  DropoutMask dropout;
  int width;
  const T* d_normed;
  const T* d_sum;  // null if nothing else reads the sum
  T* d_residual;
  T* d_branch;     // null with no branch
  float* partial;  // [blocks, 3, width]

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t block) const {
    float* d_gain = partial + block * 3 * width;
    float* d_bias = d_gain + width;
    float* d_branch_bias = d_bias + width;
    team.each(width, [&](int i) { d_gain[i] = d_bias[i] = d_branch_bias[i] = 0; });
    const T* g = gain + (languages != nullptr ? int64_t{languages[blocks[block]]} * width : 0);
    for (int64_t row = blocks[block]; row < blocks[block + 1]; ++row) {
      const int64_t at = row * width;
      const float mean = moments[2 * row];
      const float scale = moments[2 * row + 1];
      const auto unit = [&](int i) { return (get(sum[at + i]) - mean) * scale; };
      const auto d_unit = [&](int i) { return get(d_normed[at + i]) * get(g[i]); };
      const float shift = team.sum(width, d_unit) / width;
      const float stretch = team.sum(width, [&](int i) { return d_unit(i) * unit(i); }) / width;
      team.each(width, [&](int i) {
        const float u = unit(i);
        const float incoming = get(d_normed[at + i]);
        put(d_residual[at + i], scale * (d_unit(i) - shift - u * stretch));
        d_gain[i] += incoming * u;
        d_bias[i] += incoming;
      });
      if (d_sum != nullptr) {
        team.each(width, [&](int i) { put(d_residual[at + i], get(d_residual[at + i]) + get(d_sum[at + i])); });
      }
      if (d_branch == nullptr) continue;
      dropout.for_row(row, [&](auto factor) {
        team.each(width, [&](int i) {
          const float d = factor(i) * get(d_residual[at + i]);
          put(d_branch[at + i], d);
          d_branch_bias[i] += d;
        });
      });
    }
  }
};

}  // namespace gourmet::kernels
