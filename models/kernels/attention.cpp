#include "models/kernels/attention.h"

#include "models/kernels/autograd.h"
#include "models/kernels/launch.h"

namespace gourmet {
namespace {

using namespace kernels;

Staged<SentenceTile> stage_tiles(const Rows& rows, Staging& staging) {
  std::vector<SentenceTile> tiles;
  for (int32_t sentence = 0; sentence < rows.sentences(); ++sentence) {
    for (int first = 0; first < rows.length(sentence); first += kAttentionTile) tiles.push_back({sentence, first});
  }
  tiles.resize(rows.count() / kAttentionTile + rows.sentences(), {0, INT32_MAX});
  return staging.add(tiles);
}

/// The queries are the first columns of the first input, and the keys and values the last columns of the last.
template <class T>
AttentionTensors<T> split(const Tensors& inputs, const Tensor& out) {
  const Tile<T> last = tile<T>(inputs.back());
  const int64_t end = inputs.back().size(1);
  return {tile<T>(inputs.front()), last.from(0, end - 2 * out.size(1)), last.from(0, end - out.size(1)), tile<T>(out)};
}

Tensors empty_like_each(const Tensors& tensors) {
  Tensors result;
  for (const Tensor& tensor : tensors) result.push_back(at::empty_like(tensor));
  return result;
}

AttentionShape shape_of(const AttentionPattern& p) {
  return {p.queries.offsets.data(), p.keys.offsets.data(), p.weight_offsets.data(), p.heads, p.head_width, p.causal};
}

#ifdef GOURMET_CUDA
BackwardPass attend_with_tensor_cores(const Tensors& inputs, const Tensor& out, const AttentionPattern& pattern,
                                      DropoutMask mask) {
  const Tensor normalisers = float_scratch({out.size(0), pattern.heads}, out);
  const TiledAttention attention{shape_of(pattern),
                                 pattern.query_tiles.data(),
                                 pattern.query_tiles.size,
                                 pattern.key_tiles.data(),
                                 pattern.key_tiles.size,
                                 split<Bf16>(inputs, out),
                                 mask,
                                 data<float>(normalisers)};
  attend_in_tiles(attention);
  return [attention, inputs, normalisers, keep_alive = out.detach()](const Tensors& d) {
    Tensors d_inputs = empty_like_each(inputs);
    const Tensor scratch = at::empty_like(normalisers);
    attend_in_tiles_backward(attention, split<Bf16>(d_inputs, d[0]), data<float>(scratch));
    return d_inputs;
  };
}
#endif

BackwardPass attend_into(const Tensors& inputs, const Tensor& out, const AttentionPattern& pattern, DropoutMask mask) {
#ifdef GOURMET_CUDA
  if (pattern.query_tiles.size > 0) return attend_with_tensor_cores(inputs, out, pattern, mask);
#endif
  const AttentionShape shape = shape_of(pattern);
  const int64_t items = pattern.queries.sentences() * pattern.heads;
  const Tensor weights = float_scratch({pattern.weights_per_head * pattern.heads}, out);
  const Tensor dropped = mask.threshold != 0 ? at::empty_like(weights) : Tensor();
  with_type_of(out, [&]<class T>() {
    launch(Attend<T>{shape, split<T>(inputs, out), mask, data<float>(weights), data<float>(dropped)}, items, out);
  });
  return [=](const Tensors& d) {
    Tensors d_inputs = empty_like_each(inputs);
    const Tensor scratch = at::empty_like(weights);
    with_type_of(d[0], [&]<class T>() {
      // This kernel does not read the output.
      launch(AttendBackward<T>{shape, split<T>(inputs, d[0]), split<T>(d_inputs, d[0]), mask, data<float>(weights),
                               data<float>(scratch)},
             items, d[0]);
    });
    return d_inputs;
  };
}

Tensor attend(const Tensors& inputs, const AttentionPattern& pattern, Dropout dropout) {
  Tensor out = at::empty({pattern.queries.count(), int64_t{pattern.heads} * pattern.head_width}, inputs[0].options());
  BackwardPass backward = attend_into(inputs, out, pattern, dropout.mask(pattern.queries));
  record(inputs, {out}, {}, std::move(backward));
  return out;
}

Tensor run_running_mean(const Tensor& x, const Rows& rows, bool transposed) {
  Tensor out = at::empty_like(x);
  const Tensor scratch = float_scratch({rows.sentences(), x.size(1)}, x);
  with_type_of(x, [&]<class T>() {
    launch(RunningMean<T>{data<T>(x), rows.offsets.data(), static_cast<int>(x.size(1)), transposed,
                          data<float>(scratch), data<T>(out)},
           rows.sentences(), x);
  });
  return out;
}

}  // namespace

AttentionPattern::AttentionPattern(const Rows& query_rows, const Rows& key_rows, int head_count, int width,
                                   bool is_causal, Staging& staging)
    : queries(query_rows), keys(key_rows), heads(head_count), head_width(width / head_count), causal(is_causal) {
  if (staging.grouped() && tensor_cores_attend(head_width)) {
    query_tiles = stage_tiles(queries, staging);
    key_tiles = &keys == &queries ? query_tiles : stage_tiles(keys, staging);
    return;
  }
  std::vector<int32_t> offsets{0};
  for (int64_t i = 0; i < queries.sentences(); ++i) {
    weights_per_head += WeightLayout{keys.length(i), queries.length(i)}.size();
    offsets.push_back(static_cast<int32_t>(weights_per_head));
  }
  TORCH_CHECK(weights_per_head <= INT32_MAX, "the micro-batch is too large");
  weights_per_head = staging.room(weights_per_head);
  weight_offsets = staging.add(offsets);
}

Tensor self_attention(const Tensor& projections, const AttentionPattern& pattern, Dropout dropout) {
  return attend({projections}, pattern, dropout);
}

Tensor cross_attention(const Tensor& queries, const Tensor& keys_values, const AttentionPattern& pattern,
                       Dropout dropout) {
  return attend({queries, keys_values}, pattern, dropout);
}

void store_in_cache(const Tensor& keys_values, const Staged<int32_t>& entries, const Tensor& cache) {
  const auto width = static_cast<int>(cache.size(1));
  with_type_of(cache, [&]<class T>() {
    // The rows start one model's width into the projections, so it is that width which must be aligned.
    launch(StoreInCache<T>{tile<T>(keys_values), entries.data(), width, data<T>(cache)}, entries.size,
           keys_values.narrow(1, 0, width / 2));
  });
}

Tensor cached_attention(const Tensor& queries, const Tensor& cache, const CacheSpans& spans, int heads) {
  const int64_t rows = queries.size(0);
  const auto head_width = static_cast<int>(queries.size(1) / heads);
  Tensor out = at::empty(queries.sizes(), queries.options());
  with_type_of(out, [&]<class T>() {
    AttendCached<T> kernel{
        tile<T>(queries), data<T>(cache), spans.spans.data(), spans.lookup.data(), heads, head_width, {}, data<T>(out)};
#ifdef GOURMET_CUDA
    if constexpr (std::is_same_v<T, Bf16>) {
      if (out.is_cuda() && tensor_cores_attend(head_width)) return attend_to_cache(kernel, rows);
    }
#endif
    const Tensor scratch = float_scratch({rows, queries.size(1) + WeightLayout{spans.longest, heads}.size()}, out);
    kernel.scratch = tile<float>(scratch);
    launch(kernel, rows, cache);
  });
  return out;
}

Tensor running_mean(const Tensor& x, const Rows& rows) {
  Tensor out = run_running_mean(x, rows, false);
  record({x}, {out}, {}, [&rows](const Tensors& d) { return Tensors{run_running_mean(d[0], rows, true)}; });
  return out;
}

}  // namespace gourmet
