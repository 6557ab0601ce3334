#pragma once

#include "models/kernels/rows.h"
#include "models/parameters.h"

namespace gourmet {

/// Embeds as the zero vector. A decoder's first input.
inline constexpr Token kNoToken = -1;

/// [positions, width] in fp32: sines in the first half of a row and cosines in the second, at frequencies
/// 10000^(-i / (width / 2 - 1)).
Tensor sinusoid_table(int positions, int width, at::Device device);

/// dropout(sqrt(width) * table[token] + sinusoids[position]), for one token per row.
Tensor embed(const Tokens& tokens, const Parameter& table, const Tensor& sinusoids, Dropout dropout, const Rows& rows);

}  // namespace gourmet
