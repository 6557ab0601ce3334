#include "models/checks/bench.h"
#include "models/kernels/launch.h"
#include "models/kernels/logits.h"

namespace gourmet::checks {
namespace {

using namespace kernels;

constexpr int kRows = 5;

/// Rows of `classes` logits, padded to a multiple of 8. Row i marks class 3 i + 1, and the last row none.
struct Logits {
  Logits(Bench& bench, const Compute& compute, int class_count)
      : classes(class_count),
        padded((classes + 7) / 8 * 8),
        values(bench.input({kRows, padded}, 6)),
        staging(compute.device, Layout::plain) {
    std::vector<LogitRow> list(kRows);
    for (int i = 0; i < kRows; ++i) list[i] = {int64_t{i} * padded, classes, i + 1 < kRows ? 3 * i + 1 : -1};
    rows = staging.add(list);
  }

  Tensor buffer() const { return values.actual.detach().view({-1, 8}); }
  Tensor log_probabilities() const { return values.exact.narrow(1, 0, classes).log_softmax(1); }

  int classes;
  int padded;
  Bench::Input values;
  Staging staging;
  Staged<LogitRow> rows;
};

void check_cross_entropy(Bench& bench, const Compute& compute, int classes) {
  constexpr double kSmoothing = 0.1;
  Logits logits(bench, compute, classes);
  const Tensor losses = float_scratch({kRows, 2}, logits.buffer());
  logits.staging.run([&] {
    smoothed_cross_entropy_(logits.buffer(), logits.rows, kSmoothing, losses);
    return Tensors();
  });
  const Tensor wanted = at::zeros({kRows, classes}, at::kDouble);
  for (int i = 0; i + 1 < kRows; ++i) wanted[i].fill_(kSmoothing / (classes - 1))[3 * i + 1].fill_(1 - kSmoothing);
  const Tensor expected = logits.log_probabilities().mul(wanted).sum(1).neg();
  expected.sum().backward();
  bench.report("cross-entropy of " + std::to_string(classes), relative_error(losses.select(1, 0), expected),
               relative_error(logits.values.actual, logits.values.exact.grad()));
}

void check_best_classes(Bench& bench, const Compute& compute) {
  constexpr int kBest = 4;
  Logits logits(bench, compute, 1003);
  const Tensor scores = float_scratch({kRows, kBest}, logits.buffer());
  const Tensor classes = at::empty_like(scores, at::kInt);
  logits.staging.run([&] {
    best_classes_(logits.buffer(), logits.rows, logits.classes, classes, scores);
    return Tensors();
  });
  const Tensor allowed = logits.log_probabilities().detach();
  for (int i = 0; i + 1 < kRows; ++i) allowed[i][3 * i + 1].fill_(-INFINITY);
  const Tensor expected = std::get<0>(allowed.topk(kBest));
  bench.report("best classes", std::max(relative_error(scores, expected),
                                        relative_error(allowed.gather(1, classes.to(at::kCPU, at::kLong)), expected)));
}

/// A draw must fall within its class's stretch of the cumulative distribution.
void check_sampling(Bench& bench, const Compute& compute, double threshold) {
  const std::vector<float> draws{0.03F, 0.3F, 0.52F, 0.8F, 0.999F};
  Logits logits(bench, compute, 1003);
  const Staged<float> uniforms = logits.staging.add(draws);
  const Tensor scores = float_scratch({kRows, 1}, logits.buffer());
  const Tensor classes = at::empty_like(scores, at::kInt);
  logits.staging.run([&] {
    sample_classes_(logits.buffer(), logits.rows, logits.classes, uniforms.data(), threshold, classes, scores);
    return Tensors();
  });
  const Tensor expected = logits.log_probabilities().detach();
  const Tensor chances = expected.exp();
  for (int i = 0; i + 1 < kRows; ++i) chances[i][3 * i + 1].zero_();
  chances.mul_(chances.ge(chances.amax(1, true).clamp_max(threshold)));
  chances.div_(chances.sum(1, true));
  const Tensor drawn = classes.to(at::kCPU, at::kLong);
  const Tensor to_end = chances.cumsum(1).gather(1, drawn).sub(upload(draws, at::kCPU).unsqueeze(1));
  const Tensor outside = to_end.neg().maximum(to_end.sub(chances.gather(1, drawn)));
  bench.report(threshold > 0 ? "restricted sampling" : "sampling",
               std::max(relative_error(scores, expected.gather(1, drawn)), outside.max().item<double>()));
}

/// Two languages, which share piece 33.
void check_gathering(Bench& bench, const Compute& compute, int width) {
  const Tokens pieces{2, 33, 34, -1, 0, 1, 33, 39};
  Staging staging(compute.device, Layout::plain);
  const auto lists = staging.add(pieces);
  const auto runs = staging.add(std::vector<ClassRun>{{0, 0, 4, 0}, {1, 4, 4, 4}, {0, 8, 0, 0}});
  const auto sets = staging.add(std::vector<PieceSet>{{0b100, 0}, {0b11, 0}, {0b110, 1}, {0b10000010, 2}});
  const auto table = bench.weight({40, width});
  const Tensor stack = at::empty({8, width}, compute.options());
  const Tensor d_stack = check_noise({8, width}, 1).to(compute.device);
  staging.run([&] {
    with_type_of(stack, [&]<class T>() {
      launch(GatherClasses<T>{data<T>(table.actual->value), lists.data(), runs.data(), 3, width, data<T>(stack)}, 8,
             stack);
    });
    launch(AddClassGradients{data<float>(d_stack), sets.data(), 2, runs.data(), 3, width,
                             data<float>(table.actual->gradient)},
           40, d_stack);
    return Tensors();
  });
  const Tensor ids = upload(pieces, at::kCPU);
  const Tensor expected = table.exact.index_select(0, ids.clamp_min(0)).mul(ids.ge(0).unsqueeze(1));
  expected.backward(d_stack.to(at::kCPU, at::kDouble));
  bench.report("language's classes", relative_error(stack, expected),
               relative_error(table.actual->gradient.sub(1), table.exact.grad()));
}

}  // namespace

void check_output_layer(Bench& bench, const Compute& compute, int width) {
  check_gathering(bench, compute, width);
  for (const int classes : {301, 64003}) check_cross_entropy(bench, compute, classes);
  check_best_classes(bench, compute);
  for (const double threshold : {0.0, 0.01}) check_sampling(bench, compute, threshold);
}

}  // namespace gourmet::checks
