#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

/// The arithmetic of every fused op, written once for both devices.
///
/// A kernel is a struct of raw pointers whose `operator()(team, item)` does one item of work, such as a row. The team
/// is a vectorised loop on a CPU (cpu_team.h) and a warp or, for a kernel with `kWide`, a thread block on a GPU
/// (cuda/teams.h). It offers:
///   each(n, f)     calls f(i) for i in [0, n); in calls of one kind and size, a given i goes to the same lane
///   sum(n, f)      the sum of f(i), known to all lanes;  max(n, f) likewise;  sum_pair(n, f) for a pair of values
///   once(f)        calls f() on one lane
///   sync()         makes what the lanes wrote visible to each other
///   each_found(n, find, f)  calls f(find(i)) on all lanes, for each i in turn whose result is not negative (not wide)
///   product(...)   a small matrix product (not wide)
///   each_row(first, last, f)                   calls f(narrow team, row) for each row (wide)
///   add_rows(n, first, last, totals, keep, f)  totals(k, i) = the sum over rows of f(row)(i)[k], plus itself if `keep`
///
/// Where f takes `auto i`, a GPU passes eight columns at once, for 16-byte accesses: `get(row, i)` is then a pack of
/// eight floats (cuda/pack.h). Values are stored as T, float or Bf16, and always computed in float.
#ifdef __CUDACC__
#define GOURMET_KERNEL __device__ __forceinline__
#define GOURMET_ANYWHERE __host__ __device__
#else
#define GOURMET_KERNEL inline
#define GOURMET_ANYWHERE
#endif

namespace gourmet::kernels {

enum class Bf16 : uint16_t {};

inline constexpr float kLowest = -3e38F;

#ifdef __CUDACC__
GOURMET_KERNEL float float_of_bits(uint32_t bits) { return __uint_as_float(bits); }
GOURMET_KERNEL uint32_t bits_of_float(float value) { return __float_as_uint(value); }
#else
GOURMET_KERNEL float float_of_bits(uint32_t bits) { return __builtin_bit_cast(float, bits); }
GOURMET_KERNEL uint32_t bits_of_float(float value) { return __builtin_bit_cast(uint32_t, value); }
#endif

GOURMET_KERNEL float get(float value) { return value; }
GOURMET_KERNEL float get(Bf16 value) { return float_of_bits(static_cast<uint32_t>(value) << 16); }

GOURMET_KERNEL void put(float& place, float value) { place = value; }
/// Rounds to the nearest, ties to even.
GOURMET_KERNEL void put(Bf16& place, float value) {
  constexpr uint32_t kNan = 0x7fc0;
  const uint32_t bits = bits_of_float(value);
  const bool is_nan = (bits & 0x7fffffff) > 0x7f800000;
  place = static_cast<Bf16>(is_nan ? kNan : (bits + 0x7fff + ((bits >> 16) & 1)) >> 16);
}

template <class T>
GOURMET_KERNEL float get(const T* row, int i) {
  return get(row[i]);
}
template <class T>
GOURMET_KERNEL void put(T* row, int i, float value) {
  put(row[i], value);
}

/// f(arguments...), lane by lane where some of them are packs.
template <class F, class... Arguments>
GOURMET_KERNEL auto lanewise(F f, Arguments... arguments) {
  if constexpr ((std::is_arithmetic_v<Arguments> && ...)) {
    return f(arguments...);
  } else {
    return on_each_lane(f, arguments...);
  }
}

/// What a kernel sums side by side.
template <class Value, int kSize>
struct Several {
  static constexpr int kCount = kSize;
  Value at[kSize];
};

template <class Value, class... More>
GOURMET_KERNEL Several<Value, 1 + sizeof...(More)> several(Value first, More... more) {
  return {{first, more...}};
}

template <class Number>
GOURMET_KERNEL Number smaller(Number a, Number b) {
  return a < b ? a : b;
}

/// e^x for x <= 0, to 3e-7, in a form that a CPU vectorises: 2^n e^r with |r| <= ln(2) / 2.
/// It stops at e^-50, so that products of its results stay clear of slow subnormal numbers.
GOURMET_KERNEL float exp_of_negative(float x) {
#ifdef __CUDACC__
  return __expf(x);
#else
  x = x < -50.0F ? -50.0F : x;
  const auto n = static_cast<int32_t>(x * 1.44269504F - 0.5F);
  const float r = x - static_cast<float>(n) * 0.693147181F;
  const float series =
      1 + r * (1 + r * (0.5F + r * (1.0F / 6 + r * (1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720))))));
  return series * float_of_bits(static_cast<uint32_t>(n + 127) << 23);
#endif
}

/// Element `index` of the random stream `key`: MurmurHash3's finaliser over a Weyl sequence.
GOURMET_KERNEL uint32_t random_bits(uint32_t key, uint32_t index) {
  uint32_t x = key + index * 0x9e3779b9U;
  x = (x ^ (x >> 16)) * 0x85ebca6bU;
  x = (x ^ (x >> 13)) * 0xc2b2ae35U;
  return x ^ (x >> 16);
}

/// Dropout with no stored mask: the backward pass draws the same bits again from the row's key.
struct DropoutMask {
  const uint32_t* row_keys;
  uint32_t site;
  uint32_t threshold;  // rate * 2^32; 0 turns dropout off
  float scale;         // 1 / (1 - rate)

  /// A function from a column to its factor, 0 or the scale.
  GOURMET_KERNEL auto factors(int64_t row) const {
    return [key = random_bits(row_keys[row], site), limit = threshold, kept = scale](auto columns) {
      return lanewise([&](int column) { return random_bits(key, column) < limit ? 0.0F : kept; }, columns);
    };
  }

  /// Calls use(factors), in a version that costs nothing when dropout is off.
  template <class Use>
  GOURMET_KERNEL void with_factors(Use use) const {
    if (threshold == 0) {
      use([](int64_t) { return [](auto) { return 1.0F; }; });
    } else {
      use([this](int64_t row) { return factors(row); });
    }
  }

  template <class Use>
  GOURMET_KERNEL void for_row(int64_t row, Use use) const {
    with_factors([&](auto factors_of) { use(factors_of(row)); });
  }
};

/// A strided view, for the teams' small products.
template <class T>
struct Tile {
  T* data;
  int64_t row_stride;
  int64_t column_stride = 1;

  GOURMET_KERNEL T& operator()(int64_t row, int64_t column) const {
    return data[row * row_stride + column * column_stride];
  }
  GOURMET_KERNEL Tile from(int64_t row, int64_t column) const {
    return {&(*this)(row, column), row_stride, column_stride};
  }
  GOURMET_KERNEL Tile transposed() const { return {data, column_stride, row_stride}; }
};

/// An item of an element-wise kernel: up to kSpan elements of an array.
struct Span {
  static constexpr int kSpan = 2048;
  int64_t first;
  int size;

  static GOURMET_ANYWHERE int64_t count_in(int64_t elements) { return (elements + kSpan - 1) / kSpan; }
  GOURMET_KERNEL Span(int64_t item, int64_t elements)
      : first(item * kSpan), size(static_cast<int>(smaller<int64_t>(kSpan, elements - first))) {}
};

}  // namespace gourmet::kernels
