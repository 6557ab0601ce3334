#pragma once

#include "models/kernels/arithmetic/scalar.h"

namespace gourmet::kernels {

/// out = dropout(sqrt(width) * table[token] + sinusoids[position]); a negative token is the zero vector.
/// An item is a row.
template <class T>
struct Embed {
  const int32_t* tokens;
  const int32_t* positions;
  const T* table;
  const float* sinusoids;
  int width;
  DropoutMask dropout;
  T* out;

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t row) const {
    const bool blank = tokens[row] < 0;
    const T* vector = table + (blank ? 0 : int64_t{tokens[row]} * width);
    const float scale = blank ? 0 : sqrtf(static_cast<float>(width));
    const float* position = sinusoids + int64_t{positions[row]} * width;
    dropout.for_row(row, [&](auto factor) {
      team.each(width,
                [&](auto i) { put(out + row * width, i, factor(i) * (scale * get(vector, i) + get(position, i))); });
    });
  }
};

/// An item is a run of equal tokens among the rows sorted by token, so no two items write the same gradient row.
template <class T>
struct EmbedBackward {
  static constexpr bool kWide = true;
  const int32_t* tokens;
  const int32_t* rows_by_token;
  const int32_t* runs;  // [runs + 1] first places in that list
  int width;
  DropoutMask dropout;
  const T* d_out;
  float* d_table;

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t run) const {
    if (runs[run] == runs[run + 1]) return;
    const Tile<float> d_vector{d_table + int64_t{tokens[rows_by_token[runs[run]]]} * width, 0};
    const float scale = sqrtf(static_cast<float>(width));
    dropout.with_factors([&](auto factors) {
      team.add_rows(width, runs[run], runs[run + 1], d_vector, true, [&](int64_t place) {
        const int64_t row = rows_by_token[place];
        return [scale, factor = factors(row), d = d_out + row * width](auto i) {
          return several(scale * factor(i) * get(d, i));
        };
      });
    });
  }
};

}  // namespace gourmet::kernels
