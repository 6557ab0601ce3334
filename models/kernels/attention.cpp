#include "models/kernels/attention.h"

#include "models/kernels/autograd.h"
#include "models/kernels/launch.h"

namespace gourmet {
namespace {

using namespace kernels;

/// The queries are the first columns of the first input, and the keys and values the last columns of the last.
template <class T>
std::array<Tile<T>, 3> split_projections(const Tensors& inputs, int width) {
  const Tile<T> last = tile<T>(inputs.back());
  const int64_t end = inputs.back().size(1);
  return {tile<T>(inputs.front()), last.from(0, end - 2 * width), last.from(0, end - width)};
}

Tensor attend(const Tensors& inputs, int width, const AttentionPattern& pattern, Dropout dropout) {
  const AttentionShape shape{data<int32_t>(pattern.queries.offsets),
                             data<int32_t>(pattern.keys.offsets),
                             data<int32_t>(pattern.weight_offsets),
                             pattern.heads,
                             width / pattern.heads,
                             pattern.causal};
  const int64_t items = pattern.queries.sentences() * pattern.heads;
  const DropoutMask mask = dropout.mask(pattern.queries);
  Tensor out = at::empty({pattern.queries.count(), width}, inputs[0].options());
  const Tensor weights = float_scratch({pattern.weights_per_head * pattern.heads}, out);
  const Tensor dropped = dropout.rate > 0 ? at::empty_like(weights) : Tensor();
  with_type_of(out, [&]<class T>() {
    const auto [q, k, v] = split_projections<T>(inputs, width);
    launch(Attend<T>{shape, q, k, v, mask, data<float>(weights), data<float>(dropped), tile<T>(out)}, items, out);
  });

  // `shape` points into the pattern's offsets, and the pattern may be gone by the backward pass.
  record(inputs, {out}, {}, [=, keep_alive = pattern.weight_offsets](const Tensors& d) {
    Tensors d_inputs;
    for (const Tensor& input : inputs) d_inputs.push_back(at::empty_like(input));
    const Tensor scratch = at::empty_like(weights);
    with_type_of(d[0], [&]<class T>() {
      const auto [q, k, v] = split_projections<T>(inputs, width);
      const auto [d_q, d_k, d_v] = split_projections<T>(d_inputs, width);
      launch(AttendBackward<T>{shape, q, k, v, mask, data<float>(weights), data<float>(scratch), tile<T>(d[0]), d_q,
                               d_k, d_v},
             items, d[0]);
    });
    return d_inputs;
  });
  return out;
}

Tensor run_running_mean(const Tensor& x, const Rows& rows, bool transposed) {
  Tensor out = at::empty_like(x);
  const Tensor scratch = float_scratch({rows.sentences(), x.size(1)}, x);
  with_type_of(x, [&]<class T>() {
    launch(RunningMean<T>{data<T>(x), data<int32_t>(rows.offsets), static_cast<int>(x.size(1)), transposed,
                          data<float>(scratch), data<T>(out)},
           rows.sentences(), x);
  });
  return out;
}

}  // namespace

AttentionPattern::AttentionPattern(const Rows& query_rows, const Rows& key_rows, int head_count, bool is_causal)
    : queries(query_rows), keys(key_rows), heads(head_count), causal(is_causal) {
  std::vector<int32_t> offsets{0};
  for (int64_t i = 0; i < queries.sentences(); ++i) {
    weights_per_head += WeightLayout{keys.length(i), queries.length(i)}.size();
    offsets.push_back(static_cast<int32_t>(weights_per_head));
  }
  TORCH_CHECK(weights_per_head <= INT32_MAX, "the micro-batch is too large");
  weight_offsets = upload(offsets, queries.offsets.device());
}

Tensor self_attention(const Tensor& projections, const AttentionPattern& pattern, Dropout dropout) {
  return attend({projections}, static_cast<int>(projections.size(1) / 3), pattern, dropout);
}

Tensor cross_attention(const Tensor& queries, const Tensor& keys_values, const AttentionPattern& pattern,
                       Dropout dropout) {
  return attend({queries, keys_values}, static_cast<int>(queries.size(1)), pattern, dropout);
}

Tensor cached_attention(const Tensor& queries, const Tensor& cache, const CacheSpans& spans, int heads) {
  const int64_t rows = queries.size(0);
  const auto head_width = static_cast<int>(queries.size(1) / heads);
  Tensor out = at::empty(queries.sizes(), queries.options());
  const Tensor scratch = float_scratch({rows, queries.size(1) + WeightLayout{spans.longest, heads}.size()}, out);
  with_type_of(out, [&]<class T>() {
    launch(AttendCached<T>{tile<T>(queries), data<T>(cache), data<int32_t>(spans.spans), data<int32_t>(spans.lookup),
                           heads, head_width, tile<float>(scratch), data<T>(out)},
           rows, cache);
  });
  return out;
}

Tensor running_mean(const Tensor& x, const Rows& rows) {
  Tensor out = run_running_mean(x, rows, false);
  record({x}, {out}, {}, [&rows](const Tensors& d) { return Tensors{run_running_mean(d[0], rows, true)}; });
  return out;
}

}  // namespace gourmet
