#pragma once

#include <cuda_bf16.h>

#include "models/kernels/arithmetic/scalar.h"

/// Eight neighbouring columns in one thread. A GPU reaches its memory bandwidth only with 16 bytes an access.
namespace gourmet::kernels {

inline constexpr int kPack = 8;

/// Stands where a column's number would.
struct Columns {
  int first;
};

struct Pack {
  float lanes[kPack];
};

GOURMET_KERNEL float lane_of(float same, int /*lane*/) { return same; }
GOURMET_KERNEL float lane_of(const Pack& pack, int lane) { return pack.lanes[lane]; }
GOURMET_KERNEL int lane_of(Columns columns, int lane) { return columns.first + lane; }

template <class F, class... Arguments>
GOURMET_KERNEL Pack on_each_lane(F f, const Arguments&... arguments) {
  Pack result;
#pragma unroll
  for (int lane = 0; lane < kPack; ++lane) result.lanes[lane] = f(lane_of(arguments, lane)...);
  return result;
}

template <class A, class B>
concept EitherIsPack = std::is_same_v<A, Pack> || std::is_same_v<B, Pack>;

template <class A, class B>
  requires EitherIsPack<A, B>
GOURMET_KERNEL Pack operator+(const A& a, const B& b) {
  return on_each_lane([](float x, float y) { return x + y; }, a, b);
}
template <class A, class B>
  requires EitherIsPack<A, B>
GOURMET_KERNEL Pack operator-(const A& a, const B& b) {
  return on_each_lane([](float x, float y) { return x - y; }, a, b);
}
template <class A, class B>
  requires EitherIsPack<A, B>
GOURMET_KERNEL Pack operator*(const A& a, const B& b) {
  return on_each_lane([](float x, float y) { return x * y; }, a, b);
}

/// Two bf16 numbers in a register, the first in its low half.
GOURMET_KERNEL uint32_t bf16_pair(float first, float second) {
  const __nv_bfloat162_raw pair = __floats2bfloat162_rn(first, second);
  return pair.x | uint32_t{pair.y} << 16;
}
GOURMET_KERNEL float first_of(uint32_t pair) { return float_of_bits(pair << 16); }
GOURMET_KERNEL float second_of(uint32_t pair) { return float_of_bits(pair & 0xffff0000); }

GOURMET_KERNEL Pack get(const float* row, Columns at) {
  const auto* from = reinterpret_cast<const float4*>(row + at.first);
  const float4 a = from[0];
  const float4 b = from[1];
  return {{a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w}};
}

GOURMET_KERNEL Pack get(const Bf16* row, Columns at) {
  const uint4 a = *reinterpret_cast<const uint4*>(row + at.first);
  return {{first_of(a.x), second_of(a.x), first_of(a.y), second_of(a.y), first_of(a.z), second_of(a.z), first_of(a.w),
           second_of(a.w)}};
}

template <class Value>
GOURMET_KERNEL void put(float* row, Columns at, const Value& v) {
  auto* to = reinterpret_cast<float4*>(row + at.first);
  to[0] = {lane_of(v, 0), lane_of(v, 1), lane_of(v, 2), lane_of(v, 3)};
  to[1] = {lane_of(v, 4), lane_of(v, 5), lane_of(v, 6), lane_of(v, 7)};
}

template <class Value>
GOURMET_KERNEL void put(Bf16* row, Columns at, const Value& v) {
  const auto pair = [&](int lane) { return bf16_pair(lane_of(v, lane), lane_of(v, lane + 1)); };
  *reinterpret_cast<uint4*>(row + at.first) = {pair(0), pair(2), pair(4), pair(6)};
}

/// Joins `total` with a value, or with each lane of a pack.
template <class Join>
GOURMET_KERNEL float fold(Join join, float total, float value) {
  return join(total, value);
}
template <class Join>
GOURMET_KERNEL float fold(Join join, float total, const Pack& pack) {
  const float* v = pack.lanes;
  return join(total, join(join(join(v[0], v[1]), join(v[2], v[3])), join(join(v[4], v[5]), join(v[6], v[7]))));
}

}  // namespace gourmet::kernels
