#pragma once

#include "models/kernels/arithmetic/scalar.h"

namespace gourmet::kernels {

/// The 32 threads of a warp. See arithmetic/scalar.h for what a team offers.
struct WarpTeam {
  static constexpr int kLanes = 32;
  static constexpr unsigned kAllLanes = 0xffffffff;
  int lane;

  template <class F>
  GOURMET_KERNEL void each(int n, F f) const {
    for (int i = lane; i < n; i += kLanes) f(i);
  }

  template <class F>
  GOURMET_KERNEL float sum(int n, F f) const {
    float total = 0;
    each(n, [&](int i) { total += f(i); });
    for (int gap = kLanes / 2; gap > 0; gap /= 2) total += __shfl_xor_sync(kAllLanes, total, gap);
    return total;
  }

  template <class F>
  GOURMET_KERNEL float max(int n, F f) const {
    float best = -INFINITY;
    each(n, [&](int i) { best = fmaxf(best, f(i)); });
    for (int gap = kLanes / 2; gap > 0; gap /= 2) best = fmaxf(best, __shfl_xor_sync(kAllLanes, best, gap));
    return best;
  }

  template <class F>
  GOURMET_KERNEL void once(F f) const {
    if (lane == 0) f();
  }

  GOURMET_KERNEL void sync() const { __syncwarp(); }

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

}  // namespace gourmet::kernels
