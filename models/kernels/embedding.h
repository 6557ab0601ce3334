#pragma once

#include "models/kernels/rows.h"
#include "models/parameters.h"

namespace gourmet {

/// [positions, width] in fp32: sines in the first half of a row and cosines in the second, at frequencies
/// 10000^(-i / (width / 2 - 1)). Marian leaves out the 1, and fairseq counts positions from 2.
Tensor sinusoid_table(int positions, int width, at::Device device, ModelConfig::Positions kind = {});

/// A token for each row.
struct TokenInput {
  /// Rows of padding get kNoToken.
  TokenInput(Tokens own, const Rows& rows, bool for_training, Staging& staging);

  Staged<Token> tokens;
  /// For the backward pass: the rows sorted by token, and where each run of equal tokens starts among them.
  Staged<int32_t> rows_by_token;
  Staged<int32_t> runs;
};

/// dropout(sqrt(width) * table[token] + sinusoids[position])
Tensor embed(const TokenInput& input, const Parameter& table, const Tensor& sinusoids, Dropout dropout,
             const Rows& rows);

}  // namespace gourmet
