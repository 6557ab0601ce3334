#pragma once

#include "models/kernels/blocks.h"
#include "models/kernels/rows.h"
#include "models/parameters.h"

/// Fused ops keep references to their Rows, which must outlive the backward pass.
namespace gourmet {

struct Linear {
  /// [outputs, inputs]
  const Parameter* weight = nullptr;
  const Parameter* bias = nullptr;
};

/// x W^T + b. With no bias in `layer`, x W^T: add_norm adds a sublayer's last bias on its way.
Tensor linear(const Tensor& x, const Linear& layer, const Rows& rows);

/// x W^T + b in fp32 and plain ATen, for small layers over rows of any kind.
Tensor plain_linear(const Tensor& x, const Linear& layer);

/// dropout(relu(x W1^T + b1)) W2^T
Tensor feed_forward(const Tensor& x, const Linear& expand, const Parameter& contract, Dropout dropout,
                    const Rows& rows);

/// dropout(x sigmoid(x))
Tensor swish(const Tensor& x, Dropout dropout, const Rows& rows);

/// Each language's rows of a [tokens, width] tensor, and its matrix among [languages, width, width].
struct LanguageBlocks {
  LanguageBlocks(const Rows& packed, int width, Staging& staging);

  Blocks rows;
  Blocks maps;
};

/// LALT (Zhang et al. 2020): each row times the matrix of its target language. maps: [languages, width, width].
Tensor language_map(const Tensor& x, const Parameter& maps, const LanguageBlocks& blocks);

/// sum_k weights[k] * terms[k]
Tensor weighted_sum(const std::vector<Tensor>& terms, const Parameter& weights);

/// Adds partial sums of [blocks, parameters, width] to up to three gradients of [width] or, if the blocks are those of
/// `rows`, of [languages, width].
void add_block_sums(const Tensor& partial, const std::vector<const Parameter*>& parameters, const Rows& rows);

}  // namespace gourmet
