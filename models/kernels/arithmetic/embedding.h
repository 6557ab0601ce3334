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
      team.each(width, [&](int i) { put(out[row * width + i], factor(i) * (scale * get(vector[i]) + position[i])); });
    });
  }
};

/// An item is a place in the rows sorted by token. The first of a run of equal tokens adds up the whole run, so no two
/// items write the same gradient row.
template <class T>
struct EmbedBackward {
  const int32_t* tokens;
  const int32_t* rows_by_token;
  int64_t rows;
  int width;
  DropoutMask dropout;
  const T* d_out;
  float* d_table;

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t item) const {
    const int32_t token = tokens[rows_by_token[item]];
    if (token < 0 || (item > 0 && tokens[rows_by_token[item - 1]] == token)) return;
    float* d_vector = d_table + int64_t{token} * width;
    const float scale = sqrtf(static_cast<float>(width));
    for (; item < rows && tokens[rows_by_token[item]] == token; ++item) {
      const int64_t row = rows_by_token[item];
      dropout.for_row(row, [&](auto factor) {
        team.each(width, [&](int i) { d_vector[i] += scale * factor(i) * get(d_out[row * width + i]); });
      });
    }
  }
};

}  // namespace gourmet::kernels
