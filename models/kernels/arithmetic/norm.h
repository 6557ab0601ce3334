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
    const int64_t own = languages != nullptr ? int64_t{languages[row]} * width : 0;
    if (branch != nullptr) {
      dropout.for_row(row, [&](auto factor) {
        team.each(width, [&](auto i) {
          put(sum + at, i, get(residual + at, i) + factor(i) * (get(branch + at, i) + get(branch_bias, i)));
        });
      });
    }
    const T* x = (branch != nullptr ? sum : residual) + at;
    const float mean = team.sum(width, [&](auto i) { return get(x, i); }) / width;
    const float variance = team.sum(width, [&](auto i) { return (get(x, i) - mean) * (get(x, i) - mean); }) / width;
    const float scale = 1 / sqrtf(variance + kNormEpsilon);
    team.each(width, [&](auto i) {
      put(normed + at, i, (get(x, i) - mean) * scale * get(gain + own, i) + get(bias + own, i));
    });
    team.once([&] {
      moments[2 * row] = mean;
      moments[2 * row + 1] = scale;
    });
  }
};

/// With u the row at unit variance and g = gain * d_normed, the sum's gradient is (g - mean(g) - u mean(g u)) /
/// deviation. An item is a block of rows of one language. It leaves the block's share of the gain, bias and branch-bias
/// gradients in `partial`, for SumBlocks: no atomics, so the result repeats bit for bit.
template <class T>
struct AddNormBackward {
  static constexpr bool kWide = true;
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
  T* d_branch;     // d_residual itself will do, without dropout
  float* means;    // [rows, 2] of scratch
  float* partial;  // [blocks, 3, width]

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t block) const {
    const int first = blocks[block];
    const int last = blocks[block + 1];
    const T* g = gain + (languages != nullptr && first < last ? int64_t{languages[first]} * width : 0);
    const auto unit_of = [&](int64_t row) {
      return [x = sum + row * width, mean = moments[2 * row], scale = moments[2 * row + 1]](auto i) {
        return (get(x, i) - mean) * scale;
      };
    };
    team.each_row(first, last, [&](auto lanes, int64_t row) {
      const auto totals = lanes.sum_pair(width, [&, unit = unit_of(row)](auto i) {
        const auto d_unit = get(d_normed + row * width, i) * get(g, i);
        return several(d_unit, d_unit * unit(i));
      });
      lanes.once([&] {
        means[2 * row] = totals.at[0] / width;
        means[2 * row + 1] = totals.at[1] / width;
      });
    });
    team.sync();

    // A weight of zero costs less than a branch in the loop.
    const T* passed_on = d_sum != nullptr ? d_sum : d_normed;
    const float weight = d_sum != nullptr ? 1 : 0;
    dropout.with_factors([&](auto factors) {
      team.add_rows(width, first, last, {partial + block * 3 * width, width}, false, [&](int64_t row) {
        return [this, g, passed_on, weight, at = row * width, unit = unit_of(row), factor = factors(row),
                scale = moments[2 * row + 1], shift = means[2 * row], stretch = means[2 * row + 1]](auto i) {
          const auto u = unit(i);
          const auto incoming = get(d_normed + at, i);
          const auto d = scale * (incoming * get(g, i) - shift - u * stretch) + weight * get(passed_on + at, i);
          const auto dropped = factor(i) * d;
          put(d_residual + at, i, d);
          put(d_branch + at, i, dropped);
          return several(incoming * u, incoming, dropped);
        };
      });
    });
  }
};

}  // namespace gourmet::kernels
