#pragma once

#include "models/kernels/cuda/teams.h"

/// Matrices of 16 rows, spread over a warp's registers as the m16n8k16 instruction wants them. Lane 4g + t has rows g
/// and g + 8 (its two halves) and, of each group of 8 columns, columns 2t and 2t + 1.
///
/// A product over a head's columns does not care for their order. So a lane takes 16 adjacent bytes of a row as its
/// part of four groups, and results come out in the same order: nothing passes through shared memory.
namespace gourmet::kernels {

GOURMET_KERNEL int fragment_row(int half) { return static_cast<int>(threadIdx.x % kWarp / 4) + 8 * half; }
GOURMET_KERNEL int fragment_column(int group, int which) {
  return 8 * group + static_cast<int>(threadIdx.x % 4) * 2 + which;
}

/// Joins the four lanes that share a row.
template <class Join>
GOURMET_KERNEL float join_row(Join join, float value) {
  return join_lanes(join, value, 4);
}

/// [16, 8 * kGroups] in bf16.
template <int kGroups>
struct Operand {
  uint32_t pairs[2][kGroups];

  /// Rows from `count` on are zeros.
  static GOURMET_KERNEL Operand load(Tile<Bf16> rows, int count) {
    Operand result;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const auto* row = reinterpret_cast<const uint4*>(&rows(fragment_row(half), 0)) + threadIdx.x % 4;
#pragma unroll
      for (int group = 0; group < kGroups; group += 4) {
        const uint4 bytes = fragment_row(half) < count ? __ldg(row + group) : uint4{};
        uint32_t* to = &result.pairs[half][group];
        to[0] = bytes.x, to[1] = bytes.y, to[2] = bytes.z, to[3] = bytes.w;
      }
    }
    return result;
  }
};

/// [16, 8 * kGroups] in fp32.
template <int kGroups>
struct Totals {
  float values[kGroups][2][2] = {};

  /// Calls f(value, half, column) on each of the lane's values.
  template <class F>
  GOURMET_KERNEL void each(F f) {
#pragma unroll
    for (int i = 0; i < 4 * kGroups; ++i) f(values[i / 4][i / 2 % 2][i % 2], i / 2 % 2, fragment_column(i / 4, i % 2));
  }

  GOURMET_KERNEL Operand<kGroups> rounded() const {
    Operand<kGroups> result;
#pragma unroll
    for (int i = 0; i < 2 * kGroups; ++i) {
      result.pairs[i % 2][i / 2] = bf16_pair(values[i / 2][i % 2][0], values[i / 2][i % 2][1]);
    }
    return result;
  }

  GOURMET_KERNEL void store(Tile<Bf16> rows, int count) const {
    const Operand<kGroups> result = rounded();
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      auto* row = reinterpret_cast<uint4*>(&rows(fragment_row(half), 0)) + threadIdx.x % 4;
#pragma unroll
      for (int group = 0; group < kGroups; group += 4) {
        const uint32_t* from = &result.pairs[half][group];
        if (fragment_row(half) < count) row[group] = {from[0], from[1], from[2], from[3]};
      }
    }
  }
};

/// c += a b, for groups `group` and `group + 1` of a, and a b of [16, 8].
template <int kGroups>
GOURMET_KERNEL void multiply_add(float (&c)[2][2], const Operand<kGroups>& a, int group, uint32_t b0, uint32_t b1) {
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(c[0][0]), "+f"(c[0][1]), "+f"(c[1][0]), "+f"(c[1][1])
      : "r"(a.pairs[0][group]), "r"(a.pairs[1][group]), "r"(a.pairs[0][group + 1]), "r"(a.pairs[1][group + 1]), "r"(b0),
        "r"(b1));
}

/// Of an 8 by 8 block.
GOURMET_KERNEL uint32_t transposed(uint32_t pair) {
  uint32_t result;
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(result) : "r"(pair));
  return result;
}

/// a b^T: [16, 16]
template <int kGroups>
GOURMET_KERNEL Totals<2> row_products(const Operand<kGroups>& a, const Operand<kGroups>& b) {
  Totals<2> result;
#pragma unroll
  for (int group = 0; group < kGroups; group += 2) {
    multiply_add(result.values[0], a, group, b.pairs[0][group], b.pairs[0][group + 1]);
    multiply_add(result.values[1], a, group, b.pairs[1][group], b.pairs[1][group + 1]);
  }
  return result;
}

/// totals += weights rows, for weights of [16, 16].
template <int kGroups>
GOURMET_KERNEL void add_weighted_rows(Totals<kGroups>& totals, const Totals<2>& weights, const Operand<kGroups>& rows) {
  const Operand<2> a = weights.rounded();
#pragma unroll
  for (int group = 0; group < kGroups; ++group) {
    multiply_add(totals.values[group], a, 0, transposed(rows.pairs[0][group]), transposed(rows.pairs[1][group]));
  }
}

}  // namespace gourmet::kernels
