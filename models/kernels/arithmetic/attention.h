#pragma once

#include "models/kernels/arithmetic/scalar.h"

namespace gourmet::kernels {

/// Rows of attention weights are padded to this many floats, so that short ones still fill whole vectors.
inline constexpr int kWeightPadding = 8;

/// Turns scores[0, count) into probabilities, and zeroes the rest of [0, padded).
template <class Team>
GOURMET_KERNEL void softmax(Team team, float* scores, int count, int padded) {
  team.each(padded, [&](int j) {
    const float score = scores[j];
    scores[j] = j < count ? score : kLowest;
  });
  const float peak = team.max(padded, [&](int j) { return scores[j]; });
  const float inverse = 1 / team.sum(padded, [&](int j) { return scores[j] = exp_of_negative(scores[j] - peak); });
  team.each(padded, [&](int j) { scores[j] *= j < count ? inverse : 0.0F; });
}

/// One head of one sentence, which is what an item of the attention kernels works on.
struct AttentionHead {
  int64_t first_query;
  int64_t first_key;
  int queries;
  int keys;
  int padded_keys;
  int head;
  int column;
  int64_t weights_at;
};

/// Which queries meet which keys in a packed batch.
struct AttentionShape {
  const int32_t* query_offsets;   // [sentences + 1]
  const int32_t* key_offsets;     // [sentences + 1]
  const int32_t* weight_offsets;  // [sentences + 1]: running sum of queries * padded keys
  int heads;
  int head_width;
  bool causal;

  GOURMET_KERNEL AttentionHead operator[](int64_t item) const {
    const int64_t sentence = item / heads;
    const int head = static_cast<int>(item % heads);
    const int queries = query_offsets[sentence + 1] - query_offsets[sentence];
    const int keys = key_offsets[sentence + 1] - key_offsets[sentence];
    const int padded = (keys + kWeightPadding - 1) / kWeightPadding * kWeightPadding;
    return {query_offsets[sentence],
            key_offsets[sentence],
            queries,
            keys,
            padded,
            head,
            head * head_width,
            int64_t{weight_offsets[sentence]} * heads + int64_t{head} * queries * padded};
  }
  GOURMET_KERNEL float scale() const { return 1 / sqrtf(static_cast<float>(head_width)); }
};

/// to = dropout(from), for one head's weights. A mask column is the key's position and the head.
template <class Team>
GOURMET_KERNEL void drop_weights(Team team, const AttentionHead& h, const DropoutMask& dropout, Tile<float> from,
                                 Tile<float> to) {
  for (int i = 0; i < h.queries; ++i) {
    dropout.for_row(h.first_query + i, [&](auto factor) {
      team.each(h.keys, [&](int j) { (&to(i, 0))[j] = (&from(i, 0))[j] * factor((h.head << 16) + j); });
    });
  }
  team.sync();
}

/// out = dropout(softmax(q k^T / sqrt(head width))) v. Sentences are short, so the weights are kept for the backward
/// pass, not computed again.
template <class T>
struct Attend {
  AttentionShape shape;
  Tile<T> queries;
  Tile<T> keys;
  Tile<T> values;
  DropoutMask dropout;
  float* weights;
  float* scratch;  // like weights; used only with dropout
  Tile<T> out;

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t item) const {
    const AttentionHead h = shape[item];
    Tile<float> p{weights + h.weights_at, h.padded_keys};
    team.product(h.queries, h.keys, shape.head_width, shape.scale(), queries.from(h.first_query, h.column),
                 keys.from(h.first_key, h.column).transposed(), p);
    for (int i = 0; i < h.queries; ++i) softmax(team, &p(i, 0), shape.causal ? i + 1 : h.keys, h.padded_keys);
    team.sync();
    if (dropout.threshold != 0) {
      const Tile<float> dropped{scratch + h.weights_at, h.padded_keys};
      drop_weights(team, h, dropout, p, dropped);
      p = dropped;
    }
    team.product(h.queries, shape.head_width, h.keys, 1, p, values.from(h.first_key, h.column),
                 out.from(h.first_query, h.column));
  }
};

/// With p the weights and g = dropout(d_out v^T), the scores' gradient is p * (g - sum_j p g).
template <class T>
struct AttendBackward {
  AttentionShape shape;
  Tile<T> queries;
  Tile<T> keys;
  Tile<T> values;
  DropoutMask dropout;
  float* weights;
  float* scratch;
  Tile<T> d_out;
  Tile<T> d_queries;
  Tile<T> d_keys;
  Tile<T> d_values;

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t item) const {
    const AttentionHead h = shape[item];
    const int width = shape.head_width;
    const Tile<float> p{weights + h.weights_at, h.padded_keys};
    const Tile<float> g{scratch + h.weights_at, h.padded_keys};
    const Tile<T> incoming = d_out.from(h.first_query, h.column);
    const bool dropping = dropout.threshold != 0;

    if (dropping) drop_weights(team, h, dropout, p, g);
    team.product(h.keys, width, h.queries, 1, (dropping ? g : p).transposed(), incoming,
                 d_values.from(h.first_key, h.column));
    team.product(h.queries, h.keys, width, 1, incoming, values.from(h.first_key, h.column).transposed(), g);
    if (dropping) drop_weights(team, h, dropout, g, g);
    for (int i = 0; i < h.queries; ++i) {
      const float* p_row = &p(i, 0);
      float* g_row = &g(i, 0);
      const float mean = team.sum(h.padded_keys, [&](int j) {
        const float term = p_row[j] * g_row[j];
        return j < h.keys ? term : 0.0F;
      });
      team.each(h.padded_keys, [&](int j) { g_row[j] = p_row[j] * (g_row[j] - mean); });
    }
    team.sync();
    team.product(h.queries, width, h.keys, shape.scale(), g, keys.from(h.first_key, h.column),
                 d_queries.from(h.first_query, h.column));
    team.product(h.keys, width, h.queries, shape.scale(), g.transposed(), queries.from(h.first_query, h.column),
                 d_keys.from(h.first_key, h.column));
  }
};

/// Attention of one new query over cached keys and values. An item is a query, with all its heads, so that each cache
/// row is read once from end to end.
template <class T>
struct AttendCached {
  Tile<T> queries;
  const T* cache;         // [entries, 2 * width]: keys, then values
  const int32_t* spans;   // [rows, 2]: first, count
  const int32_t* lookup;  // if not null, a span indexes this list of cache entries
  int heads;
  int head_width;
  int padded_count;
  float* scratch;  // [rows, heads * (padded_count + head_width)]
  T* out;

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t row) const {
    const int width = heads * head_width;
    const int first = spans[2 * row];
    const int count = spans[2 * row + 1];
    const auto entry = [&](int j) {
      return cache + int64_t{lookup != nullptr ? lookup[first + j] : first + j} * 2 * width;
    };
    float* weights = scratch + row * heads * (padded_count + head_width);
    float* total = weights + heads * padded_count;
    const T* query = &queries(row, 0);
    const float scale = 1 / sqrtf(static_cast<float>(head_width));

    for (int j = 0; j < count; ++j) {
      const T* key = entry(j);
      for (int head = 0; head < heads; ++head) {
        const int at = head * head_width;
        const float score = team.sum(head_width, [&](int i) { return get(query[at + i]) * get(key[at + i]); });
        team.once([&] { weights[head * padded_count + j] = score * scale; });
      }
    }
    team.each(width, [&](int i) { total[i] = 0; });
    team.sync();
    for (int head = 0; head < heads; ++head) softmax(team, weights + head * padded_count, count, padded_count);
    team.sync();
    for (int j = 0; j < count; ++j) {
      const T* value = entry(j) + width;
      for (int head = 0; head < heads; ++head) {
        const int at = head * head_width;
        const float weight = weights[head * padded_count + j];
        team.each(head_width, [&](int i) { total[at + i] += weight * get(value[at + i]); });
      }
    }
    team.sync();
    team.each(width, [&](int i) { put(out[row * width + i], total[i]); });
  }
};

/// out_i = (x_1 + ... + x_i) / i within each sentence or, transposed, out_i = sum over j >= i of x_j / j, which is its
/// gradient. An item is a sentence.
template <class T>
struct RunningMean {
  const T* x;
  const int32_t* offsets;
  int width;
  bool transposed;
  float* scratch;  // [sentences, width]
  T* out;

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t sentence) const {
    float* total = scratch + sentence * width;
    team.each(width, [&](int i) { total[i] = 0; });
    const int length = offsets[sentence + 1] - offsets[sentence];
    for (int step = 0; step < length; ++step) {
      const int position = transposed ? length - 1 - step : step;
      const int64_t at = int64_t{offsets[sentence] + position} * width;
      const float share = 1 / static_cast<float>(position + 1);
      const float before = transposed ? share : 1;
      const float after = transposed ? 1 : share;
      team.each(width, [&](int i) {
        total[i] += before * get(x[at + i]);
        put(out[at + i], after * total[i]);
      });
    }
  }
};

}  // namespace gourmet::kernels
