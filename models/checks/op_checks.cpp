#include <ATen/ops/layer_norm.h>

#include "common/random.h"
#include "models/checks/bench.h"
#include "models/kernels/attention.h"
#include "models/kernels/embedding.h"
#include "models/kernels/linear.h"
#include "models/kernels/norm.h"

namespace gourmet {
namespace checks {
namespace {

constexpr Dropout kDropout{0.25, 7};

void check_norms(Bench& bench, const Sentences& text, int width) {
  const int64_t rows = text.rows.count();
  const auto x = bench.input({rows, width});
  const auto branch = bench.input({rows, width});
  const auto branch_bias = bench.weight({width});
  const auto gain = bench.weight({Sentences::kLanguages, width}, 1, true);
  const auto bias = bench.weight({Sentences::kLanguages, width}, 1, true);
  const NormedSum result =
      add_norm(x.actual, {branch.actual, branch_bias.actual, kDropout}, {gain.actual, bias.actual}, text.rows);
  const Tensor sum = x.exact.add(branch.exact.add(branch_bias.exact).mul(text.factors(kDropout, width)));
  const auto own = [&](const Bench::Weight& table) { return table.exact.index_select(0, text.languages()); };
  bench.compare("residual, dropout, LALN", {result.sum, result.normed},
                {sum, at::layer_norm(sum, {width}).mul(own(gain)).add(own(bias))});

  const auto y = bench.input({rows, width});
  const auto one_gain = bench.weight({width});
  const auto one_bias = bench.weight({width});
  bench.compare("layer norm", {add_norm(y.actual, {}, {one_gain.actual, one_bias.actual}, text.rows).normed},
                {at::layer_norm(y.exact, {width}, one_gain.exact, one_bias.exact)});
}

void check_products(Bench& bench, const Sentences& text, const LanguageBlocks& by_language, int width) {
  const int64_t rows = text.rows.count();
  const int wide = 3 * width;
  const double small = 1 / std::sqrt(width);
  const auto x = bench.input({rows, width});
  const auto weight = bench.weight({wide, width}, small);
  const auto bias = bench.weight({wide});
  bench.compare("linear", {linear(x.actual, {weight.actual, bias.actual}, text.rows)},
                {x.exact.mm(weight.exact.t()).add(bias.exact)});

  for (const Dropout dropout : {Dropout(), kDropout}) {
    // Biases far larger than the products keep units clear of zero, where rounding would decide the ReLU's side.
    const auto y = bench.input({rows, width}, 0.01);
    const auto expand = bench.weight({wide, width}, small);
    const auto shift = bench.weight({wide});
    const auto contract = bench.weight({width, wide}, small);
    const Tensor hidden = y.exact.mm(expand.exact.t()).add(shift.exact).relu().mul(text.factors(dropout, wide));
    bench.compare(dropout.rate > 0 ? "feed-forward, dropout" : "feed-forward",
                  {feed_forward(y.actual, {expand.actual, shift.actual}, *contract.actual, dropout, text.rows)},
                  {hidden.mm(contract.exact.t())});
  }

  const auto gated = bench.input({rows, width}, 3);
  bench.compare("swish, dropout", {swish(gated.actual, kDropout, text.rows)},
                {gated.exact.mul(gated.exact.sigmoid()).mul(text.factors(kDropout, width))});

  const auto z = bench.input({rows, width});
  const auto maps = bench.weight({Sentences::kLanguages, width, width}, small, true);
  Tensors mapped;
  for (const auto& [language, begin, size] : text.rows.segments) {
    mapped.push_back(z.exact.narrow(0, begin, size).mm(maps.exact[language]));
  }
  bench.compare("LALT", {language_map(z.actual, *maps.actual, by_language)}, {at::cat(mapped)});
}

void check_running_mean(Bench& bench, const Sentences& text, int width) {
  const auto x = bench.input({text.rows.count(), width});
  Tensors means;
  for (int64_t i = 0; i < text.rows.sentences(); ++i) {
    const Tensor own = text.of(x.exact, i);
    means.push_back(own.cumsum(0).div(at::zeros_like(own).add(1).cumsum(0)));
  }
  bench.compare("running mean", {running_mean(x.actual, text.rows)}, {at::cat(means)});
}

void check_embedding(Bench& bench, const Sentences& text, const Tokens& tokens, const TokenInput& input, int width) {
  const auto table = bench.weight({std::ranges::max(tokens) + 1, width}, 1 / std::sqrt(width));
  const Tensor sinusoids = sinusoid_table(100, width, table.actual->value.device());
  Tensors places;
  for (int64_t i = 0; i < text.rows.sentences(); ++i) places.push_back(sinusoids.narrow(0, 0, text.rows.length(i)));
  const Tensor ids = upload(tokens, at::kCPU);
  const Tensor vectors = table.exact.index_select(0, ids.clamp_min(0)).mul(ids.ge(0).unsqueeze(1));
  bench.compare("embedding, dropout", {embed(input, *table.actual, sinusoids, kDropout, text.rows)},
                {vectors.mul(std::sqrt(width)).add(at::cat(places).cpu()).mul(text.factors(kDropout, width))});
}

}  // namespace
}  // namespace checks

std::vector<OpError> check_ops(const Compute& compute, int heads, int head_width) {
  using namespace checks;
  const at::AutoGradMode gradients(true);
  const int width = heads * head_width;
  Bench bench(compute);
  Staging staging(compute.device, compute.groups_products(width) ? Layout::grouped : Layout::plain);
  const Sentences text({1, 7, 16, 17, 70, 3, 33, 20, 2}, staging);
  const LanguageBlocks by_language(text.rows, width, staging);
  Tokens tokens(text.rows.count());
  for (size_t i = 0; i < tokens.size(); ++i)
    tokens[i] = i % 2 == 0 ? 5 : static_cast<Token>(RandomKey(i).below(30)) - 1;
  const TokenInput input(tokens, text.rows, /*for_training=*/true, staging);
  staging.run([&] {
    check_embedding(bench, text, tokens, input, width);
    check_norms(bench, text, width);
    check_products(bench, text, by_language, width);
    check_running_mean(bench, text, width);
    return Tensors();
  });
  check_attention(bench, compute, heads, head_width);
  check_output_layer(bench, compute, width);
  return bench.errors;
}

}  // namespace gourmet
