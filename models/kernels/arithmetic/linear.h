#pragma once

#include "models/kernels/arithmetic/scalar.h"

namespace gourmet::kernels {

/// x <- x + bias, or dropout(relu(x + bias)), in place. An item is a row.
template <class T>
struct AddBias {
  T* x;
  const T* bias;
  int width;
  bool rectify;
  DropoutMask dropout;

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t row) const {
    T* values = x + row * width;
    const float floor = rectify ? 0 : kLowest;
    dropout.for_row(row, [&](auto factor) {
      team.each(width, [&](int i) {
        const float value = get(values[i]) + get(bias[i]);
        put(values[i], factor(i) * (value < floor ? floor : value));
      });
    });
  }
};

/// Column sums of the gradient, by block of rows. After a ReLU it first masks the gradient in place: an output is
/// positive just where the unit was both active and kept.
template <class T>
struct AddBiasBackward {
  T* gradient;
  const T* rectified;  // null with no ReLU
  float dropout_scale;
  const int32_t* blocks;
  int width;
  float* partial;  // [blocks, width]

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t block) const {
    float* total = partial + block * width;
    team.each(width, [&](int i) { total[i] = 0; });
    for (int64_t row = blocks[block]; row < blocks[block + 1]; ++row) {
      T* d = gradient + row * width;
      if (rectified != nullptr) {
        const T* output = rectified + row * width;
        team.each(width, [&](int i) { put(d[i], get(d[i]) * (get(output[i]) > 0 ? dropout_scale : 0.0F)); });
      }
      team.each(width, [&](int i) { total[i] += get(d[i]); });
    }
  }
};

/// Adds each block's partial sums to its language's row of a gradient. An item is a run of columns.
struct SumBlocks {
  static constexpr int kColumns = 128;
  Tile<const float> partial;  // [blocks, width]
  const int32_t* blocks;
  int block_count;
  const int32_t* languages;  // null if the gradient has one row
  int width;
  float* gradient;

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t item) const {
    const int first = static_cast<int>(item) * kColumns;
    for (int block = 0; block < block_count; ++block) {
      float* total = gradient + (languages != nullptr ? int64_t{languages[blocks[block]]} * width : 0) + first;
      const float* part = &partial(block, first);
      team.each(smaller(kColumns, width - first), [&](int i) { total[i] += part[i]; });
    }
  }
};

}  // namespace gourmet::kernels
