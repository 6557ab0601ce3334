#pragma once

#include "models/kernels/cpu_team.h"

namespace gourmet::kernels {

/// out = x weights^T on a CPU, for a few rows of x. A BLAS first copies the weights into panels, which takes longer
/// than so small a product; this reads them once, where they are. An item is kOutputs rows of the weights.
struct ProjectFewRows {
  static constexpr int kOutputs = 3;
  static constexpr int kLanes = CpuTeam::kLanes;
  Tile<const float> x;
  Tile<const float> weights;
  Tile<float> out;
  int rows;
  int inputs;  // a multiple of kLanes
  int outputs;

  /// The BLAS catches up sooner with short rows, whose sums across lanes weigh more here, and with wider vectors.
  static bool pays(int64_t rows, int64_t inputs) {
    int64_t most = 8;
#ifdef __x86_64__
    most = __builtin_cpu_supports("avx512f") ? 16 : 128;
#endif
    return inputs % kLanes == 0 && rows <= std::min(inputs / 4, most);
  }

  void operator()(CpuTeam /*team*/, int64_t item) const {
    const int first = static_cast<int>(item) * kOutputs;
    int row = 0;
    for (; rows - row > 2; row += 4) tile<4>(row, first);
    if (rows - row == 2) tile<2>(row, first);
    if (rows - row == 1) tile<1>(row, first);
  }

 private:
  /// Past the last row or output, the last one is done again.
  template <int kRows>
  void tile(int top, int first) const {
    using Vector = CpuTeam::Vector;
    const auto row_of = [&](int r) { return smaller(top + r, rows - 1); };
    const auto output_of = [&](int o) { return smaller(first + o, outputs - 1); };
    // Each pass over these weights asks for its share of the next item's.
    const int passes = (rows + 3) / 4;
    const int step = (kOutputs * kLanes + passes - 1) / passes;
    const float* ahead = &weights(first, 0) + kOutputs * weights.row_stride + top / 4 * (step * inputs / kLanes);
    Vector totals[kRows][kOutputs] = {};
    for (int p = 0; p < inputs; p += kLanes, ahead += step) {
      __builtin_prefetch(ahead);
      Vector w[kOutputs];
#pragma GCC unroll 4
      for (int o = 0; o < kOutputs; ++o) std::memcpy(&w[o], &weights(output_of(o), 0) + p, sizeof(Vector));
#pragma GCC unroll 4
      for (int r = 0; r < kRows; ++r) {
        Vector value;
        std::memcpy(&value, &x(row_of(r), 0) + p, sizeof value);
#pragma GCC unroll 4
        for (int o = 0; o < kOutputs; ++o) totals[r][o] += value * w[o];
      }
    }
#pragma GCC unroll 4
    for (int r = 0; r < kRows; ++r) {
      const auto pairs = [](const Vector& a, const Vector& b, Vector& sums) {
        sums = __builtin_shufflevector(a, b, 0, 2, 8, 10, 4, 6, 12, 14) +
               __builtin_shufflevector(a, b, 1, 3, 9, 11, 5, 7, 13, 15);
      };
      Vector left;
      Vector right;
      pairs(totals[r][0], totals[r][1], left);
      pairs(totals[r][2], totals[r][2], right);
      pairs(left, right, left);
#pragma GCC unroll 4
      for (int o = 0; o < kOutputs; ++o) (&out(row_of(r), 0))[output_of(o)] = left[o] + left[o + 4];
    }
  }
};

}  // namespace gourmet::kernels
