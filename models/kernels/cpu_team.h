#pragma once

#include <algorithm>
#include <cstring>
#include <type_traits>
#include <vector>

#include "models/kernels/arithmetic/scalar.h"

namespace gourmet::kernels {

/// One thread, whose lanes are those of its vector registers. See arithmetic/scalar.h for what a team offers.
struct CpuTeam {
  static constexpr int kLanes = 8;
  using Vector = float __attribute__((vector_size(kLanes * sizeof(float))));

  template <class F>
  void each(int n, F f) const {
#pragma omp simd
    for (int i = 0; i < n; ++i) f(i);
  }

  template <class F>
  float sum(int n, F f) const {
    float total = 0;
#pragma omp simd reduction(+ : total)
    for (int i = 0; i < n; ++i) total += f(i);
    return total;
  }

  template <class F>
  Several<float, 2> sum_pair(int n, F f) const {
    float first = 0;
    float second = 0;
    const auto add = [&](int i, float& a, float& b) {
      const Several<float, 2> values = f(i);
      a += values.at[0];
      b += values.at[1];
    };
#pragma omp simd reduction(+ : first, second)
    for (int i = 0; i < n; ++i) add(i, first, second);
    return several(first, second);
  }

  /// Compares as integers, which the compiler may reorder, as it may not floats.
  template <class F>
  float max(int n, F f) const {
    const auto flip = [](int32_t bits) { return bits ^ ((bits >> 31) & INT32_MAX); };
    int32_t best = INT32_MIN;
#pragma omp simd reduction(max : best)
    for (int i = 0; i < n; ++i) {
      const int32_t key = flip(static_cast<int32_t>(bits_of_float(f(i))));
      best = key > best ? key : best;
    }
    return float_of_bits(flip(best));
  }

  template <class F>
  void once(F f) const {
    f();
  }

  void sync() const {}

  template <class Find, class F>
  void each_found(int n, Find find, F f) const {
    for (int i = 0; i < n; ++i) {
      if (const int found = find(i); found >= 0) f(found);
    }
  }

  template <class F>
  void each_row(int64_t first, int64_t last, F f) const {
    for (int64_t row = first; row < last; ++row) f(*this, row);
  }

  template <class F>
  void add_rows(int n, int64_t first, int64_t last, Tile<float> totals, bool keep, F f) const {
    constexpr int kCount = decltype(f(first)(0))::kCount;
    for (int k = 0; k < kCount && !keep; ++k) std::fill_n(&totals(k, 0), n, 0.0F);
    for (int64_t row = first; row < last; ++row) {
      each(n, [totals, column = f(row)](int i) {
        const auto values = column(i);
#pragma GCC unroll 4
        for (int k = 0; k < kCount; ++k) totals.data[k * totals.row_stride + i] += values.at[k];
      });
    }
  }

  /// c[m, n] = scale * a[m, k] b[k, n], where c's rows are contiguous. At the size of one head of one sentence, a
  /// call to a BLAS costs more than the product.
  template <class A, class B, class C>
  void product(int m, int n, int k, float scale, Tile<A> a, Tile<B> b, Tile<C> c) const {
    const Tile<const float> panel = as_whole_vectors(b, k, n);
    int column = 0;
    for (; n - column > kLanes; column += 2 * kLanes)
      strip<2>(m, n - column, k, scale, a, panel.from(0, column), c.from(0, column));
    if (column < n) strip<1>(m, n - column, k, scale, a, panel.from(0, column), c.from(0, column));
  }

 private:
  /// b as floats in rows of whole vectors; a copy unless it already is that.
  template <class B>
  static Tile<const float> as_whole_vectors(Tile<B> b, int rows, int columns) {
    if constexpr (std::is_same_v<B, float>) {
      if (b.column_stride == 1 && columns % kLanes == 0) return {b.data, b.row_stride};
    }
    const int padded = (columns + kLanes - 1) / kLanes * kLanes;
    float* copy = scratch(int64_t{rows} * padded);
    if constexpr (std::is_same_v<B, float>) {
      if (b.row_stride == 1 && rows % kLanes == 0) {
        for (int j = 0; j < padded; j += kLanes) {
          for (int p = 0; p < rows; p += kLanes)
            transpose_square(b.from(p, j), columns - j, {copy + p * padded + j, padded});
        }
        return {copy, padded};
      }
    }
    for (int j = 0; j < padded; ++j) {
      const B* source = &b(0, smaller(j, columns - 1));
#pragma GCC unroll 8
      for (int p = 0; p < rows; ++p) copy[p * padded + j] = get(source[p * b.row_stride]);
    }
    return {copy, padded};
  }

  /// Copies eight contiguous columns, of which the last is repeated past `columns`, into eight contiguous rows.
  static void transpose_square(Tile<float> from, int columns, Tile<float> to) {
    Vector a[kLanes];
    Vector b[kLanes];
#pragma GCC unroll 8
    for (int j = 0; j < kLanes; ++j) std::memcpy(&a[j], &from(0, smaller(j, columns - 1)), sizeof(Vector));
#pragma GCC unroll 4
    for (int j = 0; j < kLanes; j += 2) {
      b[j] = __builtin_shufflevector(a[j], a[j + 1], 0, 8, 1, 9, 4, 12, 5, 13);
      b[j + 1] = __builtin_shufflevector(a[j], a[j + 1], 2, 10, 3, 11, 6, 14, 7, 15);
    }
#pragma GCC unroll 4
    for (int pair = 0; pair < kLanes / 2; ++pair) {
      const int j = pair / 2 * 4 + pair % 2;
      a[2 * pair] = __builtin_shufflevector(b[j], b[j + 2], 0, 1, 8, 9, 4, 5, 12, 13);
      a[2 * pair + 1] = __builtin_shufflevector(b[j], b[j + 2], 2, 3, 10, 11, 6, 7, 14, 15);
    }
#pragma GCC unroll 4
    for (int p = 0; p < kLanes / 2; ++p) {
      store(&to(p, 0), __builtin_shufflevector(a[p], a[p + 4], 0, 1, 2, 3, 8, 9, 10, 11), kLanes);
      store(&to(p + 4, 0), __builtin_shufflevector(a[p], a[p + 4], 4, 5, 6, 7, 12, 13, 14, 15), kLanes);
    }
  }

  [[gnu::noinline]] static float* scratch(size_t size) {
    thread_local std::vector<float> buffer;
    if (buffer.size() < size) buffer.resize(size);
    return buffer.data();
  }

  /// Up to kVectors vectors' worth of columns, four rows at a time, summed in registers.
  template <int kVectors, class A, class C>
  static void strip(int m, int n, int k, float scale, Tile<A> a, Tile<const float> b, Tile<C> c) {
    constexpr int kRows = 4;
    for (int top = 0; top < m; top += kRows) {
      Vector totals[kRows][kVectors] = {};
      const A* rows[kRows];
      for (int r = 0; r < kRows; ++r) rows[r] = &a(smaller(top + r, m - 1), 0);
      for (int p = 0; p < k; ++p) {
#pragma GCC unroll 2
        for (int v = 0; v < kVectors; ++v) {
          Vector right;
          std::memcpy(&right, b.data + p * b.row_stride + v * kLanes, sizeof right);
#pragma GCC unroll 4
          for (int r = 0; r < kRows; ++r) totals[r][v] += get(rows[r][p * a.column_stride]) * right;
        }
      }
#pragma GCC unroll 4
      for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 2
        for (int v = 0; v < kVectors; ++v) {
          const Vector result = scale * totals[r][v];
          if (top + r < m) store(&c(top + r, 0) + v * kLanes, result, n - v * kLanes);
        }
      }
    }
  }

  template <class C>
  static void store(C* to, const Vector& values, int count) {
    if (std::is_same_v<C, float> && count >= kLanes) {
      std::memcpy(to, &values, sizeof values);
    } else {
#pragma GCC unroll 8
      for (int i = 0; i < kLanes; ++i) {
        if (i < count) put(to[i], values[i]);
      }
    }
  }
};

}  // namespace gourmet::kernels
