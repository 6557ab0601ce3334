#pragma once

#include "models/kernels/arithmetic/scalar.h"

namespace gourmet::kernels {

/// Attention weights are stored with a row for each key and a column for each query, so that a lane has a softmax to
/// itself: across the 20 or so keys of a sentence, sums between lanes would cost more than the arithmetic.
/// Rows are padded to whole vectors, and two more serve as scratch.
struct WeightLayout {
  int keys;
  int queries;

  GOURMET_ANYWHERE int stride() const { return (queries + 7) / 8 * 8; }
  GOURMET_ANYWHERE int64_t size() const { return int64_t{keys + 2} * stride(); }
};

/// Turns each column of scores into probabilities. If causal, query i sees keys 0 to i.
template <class Team>
GOURMET_KERNEL void softmax_columns(Team team, float* scores, WeightLayout layout, bool causal) {
  const int stride = layout.stride();
  float* peak = scores + layout.keys * stride;
  float* total = peak + stride;
  team.each(stride, [&](int i) {
    peak[i] = kLowest;
    total[i] = 0;
  });
  for (int j = 0; j < layout.keys; ++j) {
    float* row = scores + j * stride;
    const int first = causal ? j : 0;
    team.each(stride, [&](int i) {
      const float given = row[i];
      const float score = row[i] = (i >= first) & (i < layout.queries) ? given : kLowest;
      peak[i] = -smaller(-peak[i], -score);
    });
  }
  for (float* row = scores; row != peak; row += stride) {
    team.each(stride, [&](int i) {
      const float e = exp_of_negative(row[i] - peak[i]);
      total[i] += row[i] = row[i] == kLowest ? 0 : e;
    });
  }
  team.each(stride, [&](int i) { total[i] = 1 / (total[i] + 1e-30F); });
  for (float* row = scores; row != peak; row += stride) team.each(stride, [&](int i) { row[i] *= total[i]; });
  team.sync();
}

/// One head of one sentence, which is what an item of the attention kernels works on.
struct AttentionHead : WeightLayout {
  int64_t first_query;
  int64_t first_key;
  int head;
  int column;
  int64_t weights_at;

  template <class T>
  GOURMET_KERNEL Tile<T> query_rows(Tile<T> all) const {
    return all.from(first_query, column);
  }
  template <class T>
  GOURMET_KERNEL Tile<T> key_rows(Tile<T> all) const {
    return all.from(first_key, column);
  }
  GOURMET_KERNEL Tile<float> weights_in(float* all) const { return {all + weights_at, stride()}; }
};

/// Which queries meet which keys in a packed batch.
struct AttentionShape {
  const int32_t* query_offsets;   // [sentences + 1]
  const int32_t* key_offsets;     // [sentences + 1]
  const int32_t* weight_offsets;  // [sentences + 1]: running sum of the layouts' sizes
  int heads;
  int head_width;
  bool causal;

  GOURMET_KERNEL AttentionHead operator[](int64_t item) const {
    const int64_t sentence = item / heads;
    const int head = static_cast<int>(item % heads);
    const WeightLayout layout{key_offsets[sentence + 1] - key_offsets[sentence],
                              query_offsets[sentence + 1] - query_offsets[sentence]};
    return {layout, query_offsets[sentence], key_offsets[sentence],
            head,   head * head_width,       int64_t{weight_offsets[sentence]} * heads + head * layout.size()};
  }
  GOURMET_ANYWHERE float scale() const { return 1 / sqrtf(static_cast<float>(head_width)); }
};

/// to = dropout(from), for one head's weights. A mask column is the key's position and the head.
template <class Team>
GOURMET_KERNEL void drop_weights(Team team, const AttentionHead& h, const DropoutMask& dropout, Tile<float> from,
                                 Tile<float> to) {
  for (int i = 0; i < h.queries; ++i) {
    dropout.for_row(h.first_query + i, [&](auto factor) {
      team.each(h.keys, [&](int j) { to(j, i) = from(j, i) * factor((h.head << 16) + j); });
    });
  }
  team.sync();
}

template <class T>
struct AttentionTensors {
  Tile<T> queries;
  Tile<T> keys;
  Tile<T> values;
  Tile<T> out;
};

/// out = dropout(softmax(q k^T / sqrt(head width))) v. Sentences are short, so the weights are kept for the backward
/// pass, not computed again.
template <class T>
struct Attend {
  AttentionShape shape;
  AttentionTensors<T> x;
  DropoutMask dropout;
  float* weights;
  float* scratch;  // like weights; used only with dropout

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t item) const {
    const AttentionHead h = shape[item];
    Tile<float> p = h.weights_in(weights);
    team.product(h.keys, h.queries, shape.head_width, shape.scale(), h.key_rows(x.keys),
                 h.query_rows(x.queries).transposed(), p);
    softmax_columns(team, p.data, h, shape.causal);
    if (dropout.threshold != 0) {
      drop_weights(team, h, dropout, p, h.weights_in(scratch));
      p = h.weights_in(scratch);
    }
    team.product(h.queries, shape.head_width, h.keys, 1, p.transposed(), h.key_rows(x.values), h.query_rows(x.out));
  }
};

/// With p the weights and g = dropout(v d_out^T), the scores' gradient is p * (g - the sum over keys of p g).
template <class T>
struct AttendBackward {
  AttentionShape shape;
  AttentionTensors<T> x;
  AttentionTensors<T> d;
  DropoutMask dropout;
  float* weights;
  float* scratch;

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t item) const {
    const AttentionHead h = shape[item];
    const int width = shape.head_width;
    const Tile<float> p = h.weights_in(weights);
    const Tile<float> g = h.weights_in(scratch);
    const Tile<T> incoming = h.query_rows(d.out);
    const bool dropping = dropout.threshold != 0;

    if (dropping) drop_weights(team, h, dropout, p, g);
    team.product(h.keys, width, h.queries, 1, dropping ? g : p, incoming, h.key_rows(d.values));
    team.product(h.keys, h.queries, width, 1, h.key_rows(x.values), incoming.transposed(), g);
    if (dropping) drop_weights(team, h, dropout, g, g);

    const int stride = h.stride();
    float* mean = &g(h.keys, 0);
    team.each(stride, [&](int i) { mean[i] = 0; });
    for (int at = 0; at < h.keys * stride; at += stride) {
      team.each(stride, [&](int i) { mean[i] += p.data[at + i] * g.data[at + i]; });
    }
    for (int at = 0; at < h.keys * stride; at += stride) {
      team.each(stride, [&](int i) { g.data[at + i] = p.data[at + i] * (g.data[at + i] - mean[i]); });
    }
    team.sync();
    team.product(h.queries, width, h.keys, shape.scale(), g.transposed(), h.key_rows(x.keys), h.query_rows(d.queries));
    team.product(h.keys, width, h.queries, shape.scale(), g, h.query_rows(x.queries), h.key_rows(d.keys));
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
  Tile<float> scratch;  // [rows, width + the size of the weights, with a column for each head]
  T* out;

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t row) const {
    const int width = heads * head_width;
    const int first = spans[2 * row];
    const WeightLayout layout{spans[2 * row + 1], heads};
    const auto entry = [&](int j) {
      return cache + int64_t{lookup != nullptr ? lookup[first + j] : first + j} * 2 * width;
    };
    float* total = &scratch(row, 0);
    const Tile<float> weights{total + width, layout.stride()};
    const T* query = &queries(row, 0);
    const float scale = 1 / sqrtf(static_cast<float>(head_width));

    for (int j = 0; j < layout.keys; ++j) {
      const T* key = entry(j);
      for (int head = 0; head < heads; ++head) {
        const int at = head * head_width;
        const float score = team.sum(head_width, [&](int i) { return get(query[at + i]) * get(key[at + i]); });
        team.once([&] { weights(j, head) = score * scale; });
      }
    }
    team.each(width, [&](int i) { total[i] = 0; });
    team.sync();
    softmax_columns(team, weights.data, layout, false);
    for (int j = 0; j < layout.keys; ++j) {
      const T* value = entry(j) + width;
      for (int head = 0; head < heads; ++head) {
        const int at = head * head_width;
        const float weight = weights(j, head);
        team.each(head_width, [&](int i) { total[at + i] += weight * get(value[at + i]); });
      }
    }
    team.sync();
    team.each(width, [&](int i) { put(out[row * width + i], total[i]); });
  }
};

/// Copies each row's keys and values to its entry of the cache, unless that is negative. An item is a row.
template <class T>
struct StoreInCache {
  Tile<T> keys_values;
  const int32_t* entries;
  int width;
  T* cache;

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t row) const {
    if (entries[row] < 0) return;
    T* entry = cache + int64_t{entries[row]} * width;
    team.each(width, [&](auto i) { put(entry, i, get(&keys_values(row, 0), i)); });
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
    team.each(width, [&](auto i) { put(total, i, 0.0F); });
    const int length = offsets[sentence + 1] - offsets[sentence];
    for (int step = 0; step < length; ++step) {
      const int position = transposed ? length - 1 - step : step;
      const int64_t at = int64_t{offsets[sentence] + position} * width;
      const float share = 1 / static_cast<float>(position + 1);
      const float before = transposed ? share : 1;
      const float after = transposed ? 1 : share;
      team.each(width, [&](auto i) {
        const auto so_far = get(total, i) + before * get(x + at, i);
        put(total, i, so_far);
        put(out + at, i, after * so_far);
      });
    }
  }
};

}  // namespace gourmet::kernels
