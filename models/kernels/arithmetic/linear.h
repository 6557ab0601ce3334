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
    const auto clip = [floor = rectify ? 0 : kLowest](float value) { return value < floor ? floor : value; };
    dropout.for_row(row, [&](auto factor) {
      team.each(width, [&](auto i) { put(values, i, factor(i) * lanewise(clip, get(values, i) + get(bias, i))); });
    });
  }
};

/// values <- dropout(x sigmoid(x)) or, backward, values <- values times the slope of that. An item is a row.
template <class T>
struct Swish {
  const T* x;
  int width;
  DropoutMask dropout;
  bool backward;
  T* values;

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t row) const {
    const auto sigmoid = [](float value) {
      const float small = exp_of_negative(-fabsf(value));
      return (value < 0 ? small : 1) / (1 + small);
    };
    const T* in = x + row * width;
    T* out = values + row * width;
    dropout.for_row(row, [&](auto factor) {
      if (!backward)
        return team.each(width, [&](auto i) { put(out, i, factor(i) * get(in, i) * lanewise(sigmoid, get(in, i))); });
      team.each(width, [&](auto i) {
        const auto gate = lanewise(sigmoid, get(in, i));
        put(out, i, factor(i) * get(out, i) * gate * (1 + get(in, i) * (1 - gate)));
      });
    });
  }
};

/// Column sums of the gradient, by block of rows. After a ReLU it first masks the gradient in place: an output is
/// positive just where the unit was both active and kept. An item is a strip of columns of one block.
template <class T>
struct AddBiasBackward {
  static constexpr bool kWide = true;
  static constexpr int kRows = 64;
  static constexpr int kColumns = 512;
  T* gradient;
  const T* rectified;  // null with no ReLU
  float dropout_scale;
  int64_t rows;
  int width;
  float* partial;  // [blocks, width]

  GOURMET_ANYWHERE int strips() const { return (width + kColumns - 1) / kColumns; }

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t item) const {
    const int64_t block = item / strips();
    const int left = static_cast<int>(item % strips()) * kColumns;
    const auto add_rows = [&](auto f) {
      team.add_rows(smaller(kColumns, width - left), block * kRows, smaller(rows, (block + 1) * kRows),
                    {partial + block * width + left, 0}, false, f);
    };
    if (rectified == nullptr) {
      return add_rows(
          [&](int64_t row) { return [d = gradient + row * width + left](auto i) { return several(get(d, i)); }; });
    }
    const auto slope = [kept = dropout_scale](float output) { return output > 0 ? kept : 0.0F; };
    add_rows([&](int64_t row) {
      return [slope, d = gradient + row * width + left, output = rectified + row * width + left](auto i) {
        const auto masked = get(d, i) * lanewise(slope, get(output, i));
        put(d, i, masked);
        return several(masked);
      };
    });
  }
};

/// The blocks of rows that belong to one language.
struct BlockRun {
  int32_t language;
  int32_t first;
  int32_t last;
};

/// Adds the blocks' partial sums to up to three gradients, each of one row or of a row per language. An item is a strip
/// of columns of one gradient's row.
struct SumBlocks {
  static constexpr bool kWide = true;
  static constexpr int kColumns = 64;
  struct Gradient {
    float* values;  // null for none
    bool by_language;
  };
  const float* partial;  // [blocks, count, width]
  int blocks;
  int count;
  int width;
  const BlockRun* runs;  // no two of one language
  Gradient first;
  Gradient second;
  Gradient third;

  GOURMET_ANYWHERE int strips() const { return (width + kColumns - 1) / kColumns; }

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t item) const {
    const int left = static_cast<int>(item % strips()) * kColumns;
    const int which = static_cast<int>(item / strips() % count);
    const int64_t index = item / strips() / count;
    const Gradient gradient = which == 0 ? first : which == 1 ? second : third;
    const BlockRun run = gradient.by_language ? runs[index] : BlockRun{0, 0, index == 0 ? blocks : 0};
    if (gradient.values == nullptr || run.first == run.last) return;
    team.add_rows(smaller(kColumns, width - left), run.first, run.last,
                  {gradient.values + int64_t{run.language} * width + left, 0}, true, [&](int64_t block) {
                    return [part = partial + (block * count + which) * width + left](auto i) {
                      return several(get(part, i));
                    };
                  });
  }
};

}  // namespace gourmet::kernels
