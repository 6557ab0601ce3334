#pragma once

#include "models/kernels/cuda/pack.h"

/// A GPU's teams. See arithmetic/scalar.h for what a team offers.
namespace gourmet::kernels {

inline constexpr int kWarp = 32;
inline constexpr unsigned kAllLanes = 0xffffffff;

struct Plus {
  GOURMET_KERNEL float operator()(float a, float b) const { return a + b; }
};
struct Larger {
  GOURMET_KERNEL float operator()(float a, float b) const { return fmaxf(a, b); }
};

/// Joins the values of each group of `lanes` neighbours in a warp.
template <class Join>
GOURMET_KERNEL float join_lanes(Join join, float value, int lanes = kWarp) {
#pragma unroll
  for (int gap = lanes / 2; gap > 0; gap /= 2) value = join(value, __shfl_xor_sync(kAllLanes, value, gap));
  return value;
}

/// What follows from a team's `kLanes` and `join_all`.
template <class Team>
struct GpuTeam {
  int lane;
  bool aligned;

  template <class F>
  GOURMET_KERNEL void each(int n, F f) const {
    walk<std::is_invocable_v<F, Columns>, 1>(n, f);
  }

  template <class F>
  GOURMET_KERNEL float sum(int n, F f) const {
    return reduce(Plus(), 0, n, f);
  }

  template <class F>
  GOURMET_KERNEL float max(int n, F f) const {
    return reduce(Larger(), -INFINITY, n, f);
  }

  template <class F>
  GOURMET_KERNEL Several<float, 2> sum_pair(int n, F f) const {
    float first = 0;
    float second = 0;
    walk<true, Team::kReadAhead>(n, [&](auto i) {
      const auto values = f(i);
      first = fold(Plus(), first, values.at[0]);
      second = fold(Plus(), second, values.at[1]);
    });
    first = Team::join_all(Plus(), first);
    return several(first, Team::join_all(Plus(), second));
  }

  template <class F>
  GOURMET_KERNEL void once(F f) const {
    if (lane == 0) f();
  }

 private:
  /// Whole groups of kUnrolled packs have no test between them, so that their loads can all start at once.
  template <bool kInPacks, int kUnrolled, class F>
  GOURMET_KERNEL void walk(int n, F f) const {
    int packed = 0;
    if constexpr (kInPacks) {
      constexpr int kStride = Team::kLanes * kPack;
      packed = aligned ? n / kPack * kPack : 0;
      int i = lane * kPack;
      if constexpr (kUnrolled > 1) {
#pragma unroll 1
        for (; i + (kUnrolled - 1) * kStride < packed; i += kUnrolled * kStride) {
#pragma unroll
          for (int j = 0; j < kUnrolled; ++j) f(Columns{i + j * kStride});
        }
      }
#pragma unroll 1
      for (; i < packed; i += kStride) f(Columns{i});
    }
#pragma unroll 1
    for (int i = packed + lane; i < n; i += Team::kLanes) f(i);
  }

  template <class Join, class F>
  GOURMET_KERNEL float reduce(Join join, float total, int n, F f) const {
    walk<std::is_invocable_v<F, Columns>, Team::kReadAhead>(n, [&](auto i) { total = fold(join, total, f(i)); });
    return Team::join_all(join, total);
  }
};

/// The 32 threads of a warp.
struct WarpTeam : GpuTeam<WarpTeam> {
  static constexpr int kLanes = kWarp;
  static constexpr int kReadAhead = 2;

  template <class Join>
  static GOURMET_KERNEL float join_all(Join join, float value) {
    return join_lanes(join, value);
  }

  GOURMET_KERNEL void sync() const { __syncwarp(); }

  template <class Find, class F>
  GOURMET_KERNEL void each_found(int n, Find find, F f) const {
    for (int first = 0; first < n; first += kWarp) {
      const int found = first + lane < n ? find(first + lane) : -1;
      for (unsigned finders = __ballot_sync(kAllLanes, found >= 0); finders != 0; finders &= finders - 1) {
        f(__shfl_sync(kAllLanes, found, __ffs(finders) - 1));
      }
    }
  }

  /// c[m, n] = scale * a[m, k] b[k, n]
  template <class A, class B, class C>
  GOURMET_KERNEL void product(int m, int n, int k, float scale, Tile<A> a, Tile<B> b, Tile<C> c) const {
    each(m * n, [&](int index) {
      const int i = index / n;
      const int j = index % n;
      float total = 0;
      for (int p = 0; p < k; ++p) total += get(a(i, p)) * get(b(p, j));
      put(c(i, j), scale * total);
    });
    sync();
  }
};

/// All the threads of a block.
template <int kThreads>
struct BlockTeam : GpuTeam<BlockTeam<kThreads>> {
  using GpuTeam<BlockTeam>::lane;
  using GpuTeam<BlockTeam>::aligned;
  static constexpr int kLanes = kThreads;
  static constexpr int kWarps = kThreads / kWarp;
  static constexpr int kReadAhead = 4;

  template <class Join>
  static GOURMET_KERNEL float join_all(Join join, float value) {
    __shared__ float of_warps[kWarps];
    value = join_lanes(join, value);
    __syncthreads();
    if (threadIdx.x % kWarp == 0) of_warps[threadIdx.x / kWarp] = value;
    __syncthreads();
    return join_lanes(join, of_warps[threadIdx.x % kWarps], kWarps);
  }

  GOURMET_KERNEL void sync() const { __syncthreads(); }

  template <class F>
  GOURMET_KERNEL void each_row(int64_t first, int64_t last, F f) const {
    for (int64_t row = first + lane / kWarp; row < last; row += kWarps) f(WarpTeam{{lane % kWarp, aligned}}, row);
  }

  template <class F>
  GOURMET_KERNEL void add_rows(int n, int64_t first, int64_t last, Tile<float> totals, bool keep, F f) const {
    if (aligned) {
      add_rows_of(n / kPack, [](int unit) { return Columns{unit * kPack}; }, first, last, totals, keep, f);
    } else {
      add_rows_of(n, [](int unit) { return unit; }, first, last, totals, keep, f);
    }
  }

 private:
  /// Threads stand in a grid: each sums some rows of one unit of columns in registers, and the top row joins them.
  template <class Place, class F>
  GOURMET_KERNEL void add_rows_of(int units, Place place_of, int64_t first, int64_t last, Tile<float> totals, bool keep,
                                  F f) const {
    using Sums = decltype(f(first)(place_of(0)));
    using Value = std::remove_extent_t<decltype(Sums::at)>;
    __shared__ Value shared[kThreads];
    const int across = smaller(1 << (32 - __clz(units - 1)), kThreads / 4);
    const int down = kThreads / across;
    for (int left = 0; left < units; left += across) {
      const bool works = left + lane % across < units;
      const auto place = place_of(left + lane % across);
      Sums sums{};
#pragma unroll(Sums::kCount == 1 ? 4 : 1)
      for (int64_t row = works ? first + lane / across : last; row < last; row += down) {
        const Sums values = f(row)(place);
#pragma unroll
        for (int k = 0; k < Sums::kCount; ++k) sums.at[k] = sums.at[k] + values.at[k];
      }
#pragma unroll
      for (int k = 0; k < Sums::kCount; ++k) {
        __syncthreads();
        shared[lane] = sums.at[k];
        __syncthreads();
        if (lane >= across || !works) continue;
        Value total = keep ? get(&totals(k, 0), place) + sums.at[k] : sums.at[k];
        for (int below = 1; below < smaller<int64_t>(down, last - first); ++below) {
          total = total + shared[below * across + lane];
        }
        put(&totals(k, 0), place, total);
      }
    }
  }
};

}  // namespace gourmet::kernels
