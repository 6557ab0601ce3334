#include "sharding/optimizer_check.h"

#include <map>

#include "sharding/optimizer.h"
#include "sharding/orthogonalize.h"

namespace gourmet {
namespace {

constexpr double kRate = 0.01;

struct Textbook {
  void step(const Tensor& g, int t, bool hidden, bool muon) {
    if (hidden) weights = weights.mul(1 - kRate * 0.1);
    if (hidden && muon) {
      momentum = momentum.mul(0.95).add(g);
      // The CPU's fp32 orthogonalisation, which its own test holds against an SVD.
      const Tensor update = orthogonalize(g.add(momentum, 0.95).to(at::kFloat));
      weights = weights.sub(update, kRate * 0.2 * std::sqrt(std::max(g.size(0), g.size(1))));
    } else {
      momentum = momentum.lerp(g, 0.1);
      variance = variance.lerp(g.square(), 0.02);
      const Tensor deviation = variance.div(1 - std::pow(0.98, t)).sqrt().add(1e-8);
      weights = weights.sub(momentum.div(1 - std::pow(0.9, t)).div(deviation), kRate);
    }
    average = average.lerp(weights, std::min(4.0 / t, 1.0));
  }

  Tensor first;
  Tensor weights = first;
  Tensor average = first;
  Tensor momentum = at::zeros_like(first);
  Tensor variance = momentum;
};

OpError check_optimizer(const Compute& compute, bool muon) {
  Parameters parameters;
  const Initial small{Initial::Kind::uniform, 0.1};
  parameters.declare("table", {700, 9}, small);
  parameters.declare("bias", {5}, small);
  const std::vector<std::vector<int64_t>> shapes{{64, 128}, {96, 32}, {64, 128}, {15, 7}, {15, 7}, {96, 32}};
  for (size_t i = 0; i < shapes.size(); ++i) parameters.declare(std::to_string(i), shapes[i], small).hidden = true;
  parameters.allocate(compute);
  parameters.allocate_gradients();
  parameters.initialize(1);
  TrainConfig config;
  config.set_optimizer(muon ? TrainConfig::OPTIMIZER_MUON : TrainConfig::OPTIMIZER_ADAMW);
  config.set_average_steps(100);
  Optimizer optimizer(config, parameters, Partition(parameters, 1, true).slices(0));

  std::map<std::string, Textbook> expected;
  for (const Parameter* p : parameters.all()) expected.emplace(p->name, p->value.to(at::kCPU, at::kDouble));
  double error = 0;
  for (int t = 1; t <= 8; ++t) {
    for (const Parameter* p : parameters.all()) {
      const Tensor g = check_noise(p->shape, p->offset + t);
      p->gradient.copy_(g.mul(4));
      expected.at(p->name).step(g.to(at::kDouble), t, p->hidden, muon);
    }
    const Tensor squares = parameters.gradients().to(at::kDouble).square().sum(0, true);
    error = std::max(error, relative_error(optimizer.squared_gradient_norm(), squares));
    optimizer.step(kRate, 0.25, t);
  }
  for (const StateSlice& slice : optimizer.state()) {
    if (slice.slot != Slot::weights && slice.slot != Slot::average) continue;
    const Textbook& book = expected.at(slice.parameter);
    const Tensor& last = slice.slot == Slot::weights ? book.weights : book.average;
    error =
        std::max(error, relative_error(slice.values.cpu().sub(book.first.flatten()), last.sub(book.first).flatten()));
  }
  const Tensor stepped = parameters.values().clone();
  optimizer.expose(Slot::weights);
  error = std::max(error, relative_error(stepped, parameters.values()));
  return {muon ? "Muon" : "AdamW", error, {}, muon && compute.type != at::kFloat ? 0.1 : 1e-4};
}

}  // namespace

std::vector<OpError> check_optimizers(const Compute& compute) {
  return {check_optimizer(compute, false), check_optimizer(compute, true)};
}

}  // namespace gourmet
