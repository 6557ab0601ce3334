#include "models/checks/bench.h"
#include "models/kernels/attention.h"

namespace gourmet::checks {
namespace {

/// One sentence. factors: [heads, queries, keys], or undefined.
Tensor plain_attention(const Tensor& q, const Tensor& keys_values, int heads, bool causal, const Tensor& factors) {
  const auto by_head = [&](const Tensor& x) { return x.reshape({x.size(0), heads, -1}).transpose(0, 1); };
  const Tensors parts = keys_values.chunk(2, 1);
  Tensor scores = by_head(q).matmul(by_head(parts[0]).mT()).div(std::sqrt(q.size(1) / heads));
  if (causal) scores = scores.masked_fill(at::zeros_like(scores).add(1).triu(1).gt(0), -INFINITY);
  const Tensor weights = factors.defined() ? scores.softmax(-1).mul(factors) : scores.softmax(-1);
  return weights.matmul(by_head(parts[1])).transpose(0, 1).flatten(1);
}

Tensor plain_attention(const Tensor& q, const Tensor& keys_values, const Sentences& queries, const Sentences& keys,
                       const AttentionPattern& pattern, Dropout dropout) {
  constexpr int kLongest = 70;
  Tensors by_head;
  for (int head = 0; head < pattern.heads; ++head) {
    by_head.push_back(queries.factors(dropout, kLongest, head << 16).unsqueeze(1));
  }
  const Tensor factors = at::cat(by_head, 1);
  Tensors results;
  for (int64_t i = 0; i < queries.rows.sentences(); ++i) {
    results.push_back(plain_attention(queries.of(q, i), keys.of(keys_values, i), pattern.heads, pattern.causal,
                                      queries.of(factors, i).narrow(2, 0, keys.rows.length(i)).transpose(0, 1)));
  }
  return at::cat(results);
}

void check_cache(Bench& bench, const Compute& compute, int heads, int width) {
  const at::NoGradGuard no_gradients;
  const std::vector<std::vector<int32_t>> histories{{9}, {3, 1, 10}, {0, 2, 4, 5, 6, 7, 8, 3, 11}};
  std::vector<int32_t> spans;
  std::vector<int32_t> lookup;
  for (const auto& history : histories) {
    spans.insert(spans.end(), {static_cast<int32_t>(lookup.size()), static_cast<int32_t>(history.size())});
    lookup.insert(lookup.end(), history.begin(), history.end());
  }
  Staging staging(compute.device, Layout::plain);
  const CacheSpans staged{staging.add(spans), staging.add(lookup), 9};
  const Staged<int32_t> entries = staging.add(std::vector{9, 10, 11});
  const auto projections = bench.input({3, 3 * width}, 2);
  const auto cache = bench.input({12, 2 * width}, 2);
  const Tensor actual = staging.run([&] {
    store_in_cache(projections.actual.narrow(1, width, 2 * width), entries, cache.actual);
    return Tensors{cached_attention(projections.actual.narrow(1, 0, width), cache.actual, staged, heads)};
  })[0];

  const Tensor all = at::cat({cache.exact.narrow(0, 0, 9), projections.exact.narrow(1, width, 2 * width)});
  Tensors expected;
  for (int row = 0; row < 3; ++row) {
    expected.push_back(plain_attention(projections.exact.narrow(0, row, 1).narrow(1, 0, width),
                                       all.index_select(0, upload(histories[row], at::kCPU)), heads, false, {}));
  }
  bench.report("cached attention", relative_error(actual, at::cat(expected)));
}

}  // namespace

void check_attention(Bench& bench, const Compute& compute, int heads, int head_width) {
  const int width = heads * head_width;
  Staging staging(compute.device, compute.groups_products(width) ? Layout::grouped : Layout::plain);
  const Sentences targets({1, 7, 16, 17, 70, 3, 33}, staging);
  const Sentences sources({20, 1, 32, 5, 49, 70, 16}, staging);
  const AttentionPattern whole(targets.rows, targets.rows, heads, width, false, staging);
  const AttentionPattern causal(targets.rows, targets.rows, heads, width, true, staging);
  const AttentionPattern across(targets.rows, sources.rows, heads, width, false, staging);
  staging.run([&] {
    for (const Dropout dropout : {Dropout(), Dropout{0.25, 3}}) {
      const std::string suffix = dropout.rate > 0 ? " attention, dropout" : " attention";
      for (const AttentionPattern* pattern : {&whole, &causal}) {
        const auto x = bench.input({targets.rows.count(), 3 * width}, 2);
        bench.compare((pattern->causal ? "causal" : "self") + suffix, {self_attention(x.actual, *pattern, dropout)},
                      {plain_attention(x.exact.narrow(1, 0, width), x.exact.narrow(1, width, 2 * width), targets,
                                       targets, *pattern, dropout)});
      }
      const auto q = bench.input({targets.rows.count(), width}, 2);
      const auto memory = bench.input({sources.rows.count(), 2 * width}, 2);
      bench.compare("cross" + suffix, {cross_attention(q.actual, memory.actual, across, dropout)},
                    {plain_attention(q.exact, memory.exact, targets, sources, across, dropout)});
    }
    return Tensors();
  });
  check_cache(bench, compute, heads, width);
}

}  // namespace gourmet::checks
