#pragma once

#include "models/kernels/cuda/attention.h"
#include "models/kernels/rows.h"

namespace gourmet {

/// Pairs each sentence of the queries with the same sentence of the keys. All the layers of a stack share one.
struct AttentionPattern {
  AttentionPattern(const Rows& query_rows, const Rows& key_rows, int head_count, int width, bool is_causal,
                   Staging& staging);

  const Rows& queries;
  const Rows& keys;
  int heads;
  int head_width;
  bool causal;
  /// Either tiles, for tensor cores, or where each sentence's weights start, per head.
  Staged<kernels::SentenceTile> query_tiles;
  Staged<kernels::SentenceTile> key_tiles;
  Staged<int32_t> weight_offsets;
  int64_t weights_per_head = 0;
};

/// Multi-head attention within sentences. projections: [tokens, 3 * width], queries then keys then values.
Tensor self_attention(const Tensor& projections, const AttentionPattern& pattern, Dropout dropout);

/// queries: [target tokens, width]; keys_values: [source tokens, 2 * width].
Tensor cross_attention(const Tensor& queries, const Tensor& keys_values, const AttentionPattern& pattern,
                       Dropout dropout);

/// The cache entries that each row of a decoding step attends to.
struct CacheSpans {
  /// [rows, 2]: first, count.
  Staged<int32_t> spans;
  /// If staged, spans are of this list of entries rather than of the cache itself.
  Staged<int32_t> lookup;
  int longest = 0;
};

/// cache[entries[row]] = keys_values[row], for each entry that is not negative. keys_values may be strided.
void store_in_cache(const Tensor& keys_values, const Staged<int32_t>& entries, const Tensor& cache);

/// For decoding: it has no backward pass. queries: [rows, width], maybe strided; cache: [entries, 2 * width].
Tensor cached_attention(const Tensor& queries, const Tensor& cache, const CacheSpans& spans, int heads);

/// Each row's mean with the rows before it in its sentence.
Tensor running_mean(const Tensor& x, const Rows& rows);

}  // namespace gourmet
