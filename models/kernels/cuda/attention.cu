#include "models/kernels/cuda/attention.h"
#include "models/kernels/cuda/fragments.h"
#include "models/kernels/cuda/launch.h"

// The method is FlashAttention's (Dao et al. 2022), cut to sentences of about 20 tokens: a warp takes 16 rows of one
// head, where the usual kernels take 64 or 128 and would leave most of them empty. The backward pass computes the
// weights again, once by queries and once by keys, so that each gradient has one writer.
namespace gourmet::kernels {
namespace {

constexpr int kThreads = 128;
constexpr float kLog2E = 1.44269504F;

/// Blocks for each multiprocessor. A warp mostly waits for its loads, so each kernel asks for all that its registers
/// allow.
constexpr int resident(int groups, int blocks) { return groups <= 8 ? blocks : 2; }

/// 2^x, without exp2f's care for subnormal results.
GOURMET_KERNEL float power_of_two(float x) {
  float result;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
}

/// A warp's tile, and the sentence and head that it is in.
template <bool kDrops>
struct Place {
  GOURMET_KERNEL Place(const TiledAttention& attention, const SentenceTile* tiles, int64_t tile_count) : a(attention) {
    const auto warp = static_cast<uint32_t>(thread_number() / kWarp);
    const uint32_t index = warp / a.shape.heads;
    head = static_cast<int>(warp % a.shape.heads);
    const SentenceTile tile = index < tile_count ? tiles[index] : SentenceTile{0, INT32_MAX};
    first = tile.first;
    first_query = a.shape.query_offsets[tile.sentence];
    first_key = a.shape.key_offsets[tile.sentence];
    queries = a.shape.query_offsets[tile.sentence + 1] - first_query;
    keys = a.shape.key_offsets[tile.sentence + 1] - first_key;
  }

  GOURMET_KERNEL Tile<Bf16> query_rows(Tile<Bf16> all, int from) const { return rows(all, first_query + from); }
  GOURMET_KERNEL Tile<Bf16> key_rows(Tile<Bf16> all, int from) const { return rows(all, first_key + from); }
  GOURMET_KERNEL Tile<Bf16> rows(Tile<Bf16> all, int row) const {
    return {all.data + row * all.row_stride + head * a.shape.head_width, all.row_stride};
  }
  /// Into an array of [query rows, heads]. Queries past the end get the last one's.
  GOURMET_KERNEL int index_of(int query) const { return row_of(query) * a.shape.heads + head; }
  GOURMET_KERNEL int row_of(int query) const { return first_query + smaller(query, queries - 1); }
  /// For a tile of queries.
  GOURMET_KERNEL int keys_seen() const { return a.shape.causal ? smaller(keys, first + kAttentionTile) : keys; }
  GOURMET_KERNEL bool sees(int query, int key) const { return key < keys && (!a.shape.causal || key <= query); }
  GOURMET_KERNEL float dropout_factor(int query, int key) const {
    return kDrops ? a.dropout.factors(row_of(query))((head << 16) + key) : 1;
  }

  const TiledAttention& a;
  int head;
  int first;
  int first_query;
  int first_key;
  int queries;
  int keys;
};

template <int kGroups, bool kDrops>
__global__ __launch_bounds__(kThreads, resident(kGroups, 5)) void attend(const __grid_constant__ TiledAttention a,
                                                                         float scale) {
  const Place<kDrops> at(a, a.query_tiles, a.query_tile_count);
  if (at.first >= at.queries) return;
  const int count = at.queries - at.first;
  const auto q = Operand<kGroups>::load(at.query_rows(a.x.queries, at.first), count);
  Totals<kGroups> out;
  float peak[2] = {kLowest, kLowest};
  float total[2] = {};
  for (int first_key = 0; first_key < at.keys_seen(); first_key += kAttentionTile) {
    const auto k = Operand<kGroups>::load(at.key_rows(a.x.keys, first_key), at.keys - first_key);
    const auto v = Operand<kGroups>::load(at.key_rows(a.x.values, first_key), at.keys - first_key);
    Totals<2> weights = row_products(q, k);
    float highest[2] = {peak[0], peak[1]};
    weights.each([&](float& score, int half, int column) {
      score = at.sees(at.first + fragment_row(half), first_key + column) ? score * (scale * kLog2E) : kLowest;
      highest[half] = fmaxf(highest[half], score);
    });
    float shrink[2];
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const float before = peak[half];
      peak[half] = join_row(Larger(), highest[half]);
      shrink[half] = power_of_two(before - peak[half]);
      total[half] *= shrink[half];
    }
    weights.each([&](float& weight, int half, int column) {
      weight = power_of_two(weight - peak[half]);
      total[half] += weight;
      weight *= at.dropout_factor(at.first + fragment_row(half), first_key + column);
    });
    out.each([&](float& value, int half, int) { value *= shrink[half]; });
    add_weighted_rows(out, weights, v);
  }
  float inverse[2];
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    // The largest term is 1, unless the sentence is padding and has no keys.
    const float all = fmaxf(join_row(Plus(), total[half]), 1);
    inverse[half] = 1 / all;
    if (threadIdx.x % 4 == 0 && fragment_row(half) < count) {
      a.normalisers[at.index_of(at.first + fragment_row(half))] = peak[half] + log2f(all);
    }
  }
  out.each([&](float& value, int half, int) { value *= inverse[half]; });
  out.store(at.query_rows(a.x.out, at.first), count);
}

/// Turns a score into the dropped weight, and d_out . value into the score's gradient. `mean` is d_out . out.
template <bool kDrops>
GOURMET_KERNEL void differentiate(const Place<kDrops>& at, int query, int key, float scale, float normaliser,
                                  float mean, float& score, float& gradient) {
  const float weight =
      query < at.queries && at.sees(query, key) ? power_of_two(score * (scale * kLog2E) - normaliser) : 0;
  const float factor = at.dropout_factor(query, key);
  score = weight * factor;
  gradient = weight * (gradient * factor - mean) * scale;
}

/// Also leaves each query's d_out . out in `means`.
template <int kGroups, bool kDrops>
__global__ __launch_bounds__(kThreads,
                             resident(kGroups, 4)) void query_gradients(const __grid_constant__ TiledAttention a,
                                                                        const AttentionTensors<Bf16> d, float scale,
                                                                        float* means) {
  const Place<kDrops> at(a, a.query_tiles, a.query_tile_count);
  if (at.first >= at.queries) return;
  const int count = at.queries - at.first;
  const auto q = Operand<kGroups>::load(at.query_rows(a.x.queries, at.first), count);
  const auto d_out = Operand<kGroups>::load(at.query_rows(d.out, at.first), count);
  const auto out = Operand<kGroups>::load(at.query_rows(a.x.out, at.first), count);
  float normaliser[2];
  float mean[2] = {};
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    const int index = at.index_of(at.first + fragment_row(half));
    normaliser[half] = a.normalisers[index];
#pragma unroll
    for (int group = 0; group < kGroups; ++group) {
      const uint32_t x = out.pairs[half][group];
      const uint32_t y = d_out.pairs[half][group];
      mean[half] += first_of(x) * first_of(y) + second_of(x) * second_of(y);
    }
    mean[half] = join_row(Plus(), mean[half]);
    if (threadIdx.x % 4 == 0 && fragment_row(half) < count) means[index] = mean[half];
  }

  Totals<kGroups> d_queries;
  for (int first_key = 0; first_key < at.keys_seen(); first_key += kAttentionTile) {
    const auto k = Operand<kGroups>::load(at.key_rows(a.x.keys, first_key), at.keys - first_key);
    const auto v = Operand<kGroups>::load(at.key_rows(a.x.values, first_key), at.keys - first_key);
    Totals<2> scores = row_products(q, k);
    Totals<2> gradients = row_products(d_out, v);
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const int group = i / 4, half = i / 2 % 2, which = i % 2;
      differentiate(at, at.first + fragment_row(half), first_key + fragment_column(group, which), scale,
                    normaliser[half], mean[half], scores.values[group][half][which],
                    gradients.values[group][half][which]);
    }
    add_weighted_rows(d_queries, gradients, k);
  }
  d_queries.store(at.query_rows(d.queries, at.first), count);
}

template <int kGroups, bool kDrops>
__global__ __launch_bounds__(kThreads,
                             resident(kGroups, 3)) void key_gradients(const __grid_constant__ TiledAttention a,
                                                                      const AttentionTensors<Bf16> d, float scale,
                                                                      const float* means) {
  const Place<kDrops> at(a, a.key_tiles, a.key_tile_count);
  if (at.first >= at.keys) return;
  const int count = at.keys - at.first;
  const auto k = Operand<kGroups>::load(at.key_rows(a.x.keys, at.first), count);
  const auto v = Operand<kGroups>::load(at.key_rows(a.x.values, at.first), count);
  Totals<kGroups> d_keys;
  Totals<kGroups> d_values;
  for (int first_query = a.shape.causal ? at.first : 0; first_query < at.queries; first_query += kAttentionTile) {
    const auto q = Operand<kGroups>::load(at.query_rows(a.x.queries, first_query), at.queries - first_query);
    const auto d_out = Operand<kGroups>::load(at.query_rows(d.out, first_query), at.queries - first_query);
    Totals<2> weights = row_products(k, q);
    Totals<2> gradients = row_products(v, d_out);
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const int group = i / 4, half = i / 2 % 2, which = i % 2;
      const int query = first_query + fragment_column(group, which);
      differentiate(at, query, at.first + fragment_row(half), scale, __ldg(a.normalisers + at.index_of(query)),
                    __ldg(means + at.index_of(query)), weights.values[group][half][which],
                    gradients.values[group][half][which]);
    }
    add_weighted_rows(d_values, weights, d_out);
    add_weighted_rows(d_keys, gradients, q);
  }
  d_keys.store(at.key_rows(d.keys, at.first), count);
  d_values.store(at.key_rows(d.values, at.first), count);
}

/// One query has no use for tensor cores. A warp takes one head of one row. Each group of kGroups lanes, with eight
/// columns a lane, has a softmax over some of the cache entries, and the groups' results are joined at the end.
template <int kGroups>
__global__ __launch_bounds__(kThreads) void attend_cached(const AttendCached<Bf16> a, int64_t rows, float scale) {
  constexpr int kParts = kWarp / kGroups;
  constexpr int kAtOnce = 4;
  const int width = a.heads * a.head_width;
  const auto warp = static_cast<uint32_t>(thread_number() / kWarp);
  const int64_t row = warp / a.heads;
  if (row >= rows) return;
  const int part = static_cast<int>(threadIdx.x % kWarp / kGroups);
  const Columns columns{static_cast<int>(warp % a.heads * a.head_width + threadIdx.x % kGroups * kPack)};
  const int first = a.spans[2 * row];
  const int count = a.spans[2 * row + 1];
  const Pack query = get(&a.queries(row, 0), columns) * (scale * kLog2E);
  Pack out{};
  float peak = kLowest;
  float total = 0;
  const auto raise_peak = [&](float higher) {
    const float shrink = power_of_two(peak - higher);
    peak = higher;
    total *= shrink;
    out = out * shrink;
  };
  for (int done = 0; done < count; done += kAtOnce * kParts) {
    const auto index = [&](int j) { return done + j * kParts + part; };
    float scores[kAtOnce];
    Pack values[kAtOnce];
#pragma unroll
    for (int j = 0; j < kAtOnce; ++j) {
      const int place = first + smaller(index(j), count - 1);
      const Bf16* entry = a.cache + int64_t{a.lookup != nullptr ? a.lookup[place] : place} * 2 * width;
      scores[j] = fold(Plus(), 0, query * get(entry, columns));
      values[j] = get(entry + width, columns);
    }
    float highest = peak;
#pragma unroll
    for (float& score : scores) highest = fmaxf(highest, score = join_lanes(Plus(), score, kGroups));
    raise_peak(highest);
#pragma unroll
    for (int j = 0; j < kAtOnce; ++j) {
      const float weight = index(j) < count ? power_of_two(scores[j] - peak) : 0;
      total += weight;
      out = out + values[j] * weight;
    }
  }
  const auto join_parts = [](auto join, float value) {
#pragma unroll
    for (int gap = kGroups; gap < kWarp; gap *= 2) value = join(value, __shfl_xor_sync(kAllLanes, value, gap));
    return value;
  };
  raise_peak(join_parts(Larger(), peak));
  const float inverse = 1 / fmaxf(join_parts(Plus(), total), 1);
  out = on_each_lane([&](float value) { return join_parts(Plus(), value) * inverse; }, out);
  if (part == 0) put(a.out + row * width, columns, out);
}

/// Calls f with a head's groups of eight columns, as a constant.
template <class F>
void with_groups(int head_width, F f) {
  if (head_width == 32) return f(std::integral_constant<int, 4>());
  if (head_width == 64) return f(std::integral_constant<int, 8>());
  f(std::integral_constant<int, 16>());
}

/// Also says whether there is dropout.
template <class F>
void with_constants(const TiledAttention& a, F f) {
  with_groups(a.shape.head_width, [&](auto groups) {
    a.dropout.threshold != 0 ? f(groups, std::true_type()) : f(groups, std::false_type());
  });
}

}  // namespace

void attend_in_tiles(const TiledAttention& a) {
  with_constants(a, [&](auto groups, auto drops) {
    launch_threads(attend<groups.value, drops.value>, a.query_tile_count * a.shape.heads * kWarp, kThreads, a,
                   a.shape.scale());
  });
}

void attend_in_tiles_backward(const TiledAttention& a, const AttentionTensors<Bf16>& d, float* scratch) {
  const int64_t threads_per_tile = a.shape.heads * kWarp;
  const float scale = a.shape.scale();
  with_constants(a, [&](auto groups, auto drops) {
    launch_threads(query_gradients<groups.value, drops.value>, a.query_tile_count * threads_per_tile, kThreads, a, d,
                   scale, scratch);
    launch_threads(key_gradients<groups.value, drops.value>, a.key_tile_count * threads_per_tile, kThreads, a, d, scale,
                   scratch);
  });
}

void attend_to_cache(const AttendCached<Bf16>& a, int64_t rows) {
  with_groups(a.head_width, [&](auto groups) {
    launch_threads(attend_cached<groups.value>, rows * a.heads * kWarp, kThreads, a, rows,
                   1 / sqrtf(static_cast<float>(a.head_width)));
  });
}

}  // namespace gourmet::kernels
