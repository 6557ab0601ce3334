#pragma once

#include "models/kernels/arithmetic/attention.h"

/// Attention in bf16 for the usual head widths. These are the only kernels with arithmetic of their own: tensor cores
/// dictate where each number lives, which the teams of arithmetic/ cannot express.
namespace gourmet::kernels {

inline constexpr int kAttentionTile = 16;

constexpr bool tensor_cores_attend(int head_width) { return head_width == 32 || head_width == 64 || head_width == 128; }

/// Rows [first, first + kAttentionTile) of a sentence. Tiles that pad a list start past the end of theirs.
struct SentenceTile {
  int32_t sentence;
  int32_t first;
};

struct TiledAttention {
  AttentionShape shape;
  const SentenceTile* query_tiles;
  int64_t query_tile_count;
  const SentenceTile* key_tiles;
  int64_t key_tile_count;
  AttentionTensors<Bf16> x;
  DropoutMask dropout;
  float* normalisers;  // [query rows, heads]: log2 of the softmax's denominator
};

void attend_in_tiles(const TiledAttention& attention);
/// `scratch` is like the normalisers.
void attend_in_tiles_backward(const TiledAttention& attention, const AttentionTensors<Bf16>& d, float* scratch);
/// Does without the kernel's scratch.
void attend_to_cache(const AttendCached<Bf16>& attention, int64_t rows);

}  // namespace gourmet::kernels
