#include "sharding/optimizer.h"

#include "models/kernels/launch.h"
#include "models/parallel.h"
#include "sharding/orthogonalize.h"

namespace gourmet {

using kernels::data;

Optimizer::Optimizer(const TrainConfig& config, const Parameters& parameters, const std::vector<Slice>& slices)
    : config_(config), parameters_(parameters) {
  const bool averages = config.average_steps() > 0;
  for (const Slice& slice : slices) {
    const bool muon = slice.parameter->hidden && config.optimizer() == TrainConfig::OPTIMIZER_MUON;
    // In fp32 the model's buffer is the master, unless the average is sometimes put there.
    const Tensor weights = slice.of(parameters.values()).to(at::kFloat, false, /*copy=*/averages);
    owned_.push_back({slice, muon, weights, slice.of(parameters.gradients()), at::zeros_like(weights),
                      muon ? Tensor() : at::zeros_like(weights), averages ? weights.clone() : Tensor()});
  }
}

double Optimizer::squared_gradient_norm() const {
  const Tensor total = at::zeros({}, parameters_.gradients().options().dtype(at::kDouble));
  for (const Owned& owned : owned_) total.add_(owned.gradient.dot(owned.gradient));
  return total.item<double>();
}

void Optimizer::step(double learning_rate, double gradient_scale, int64_t update) {
  std::vector<const Owned*> matrices;
  for (const Owned& owned : owned_) {
    if (owned.muon) {
      matrices.push_back(&owned);
    } else {
      step_adam(owned, learning_rate, gradient_scale, update);
    }
  }
  for_each_job(std::ssize(matrices), parameters_.compute().device,
               [&](int64_t i) { step_muon(*matrices[i], learning_rate, gradient_scale); });
  if (config_.average_steps() > 0) {
    // Early on, the average looks back over only the last quarter of the run.
    const double span = std::clamp<double>(static_cast<double>(update) / 4, 1, config_.average_steps());
    for (const Owned& owned : owned_) owned.average.lerp_(owned.weights, 1 / span);
  }
  expose(Slot::weights);
}

// The factor 0.2 sqrt(larger dimension) gives the update the size of AdamW's, so one rate serves both (Liu et al.
// 2025).
void Optimizer::step_muon(const Owned& owned, double learning_rate, double gradient_scale) const {
  const std::vector<int64_t>& shape = owned.slice.parameter->shape;
  kernels::launch_on_spans(
      kernels::NesterovMomentum{data<float>(owned.gradient), data<float>(owned.momentum), owned.slice.size,
                                static_cast<float>(gradient_scale), static_cast<float>(config_.momentum())},
      owned.gradient);
  const double size = 0.2 * std::sqrt(static_cast<double>(std::max(shape[0], shape[1])));
  add_orthogonalized(owned.weights.view(shape), owned.gradient.view(shape),
                     static_cast<float>(1 - learning_rate * config_.weight_decay()),
                     static_cast<float>(-learning_rate * size));
}

void Optimizer::step_adam(const Owned& owned, double learning_rate, double gradient_scale, int64_t update) const {
  const double decay = owned.slice.parameter->hidden ? config_.weight_decay() : 0;
  const auto remaining = [&](double beta) { return 1 - std::pow(beta, static_cast<double>(update)); };
  kernels::launch_on_spans(
      kernels::AdamStep{data<float>(owned.weights), data<float>(owned.gradient), data<float>(owned.momentum),
                        data<float>(owned.variance), owned.slice.size, static_cast<float>(gradient_scale),
                        static_cast<float>(config_.beta1()), static_cast<float>(config_.beta2()),
                        static_cast<float>(learning_rate / remaining(config_.beta1())),
                        static_cast<float>(1 / std::sqrt(remaining(config_.beta2()))),
                        static_cast<float>(1 - learning_rate * decay)},
      owned.weights);
}

std::vector<StateSlice> Optimizer::state() const {
  std::vector<StateSlice> state;
  for (const Owned& owned : owned_) {
    for (const auto& [slot, values] : {std::pair{Slot::weights, owned.weights},
                                       {Slot::momentum, owned.momentum},
                                       {Slot::variance, owned.variance},
                                       {Slot::average, owned.average}}) {
      if (values.defined()) state.push_back({slot, owned.slice.parameter->name, owned.slice.begin, values});
    }
  }
  return state;
}

void Optimizer::reset_average() const {
  for (const Owned& owned : owned_) {
    if (owned.average.defined()) owned.average.copy_(owned.weights);
  }
}

void Optimizer::expose(Slot slot) const {
  for (const Owned& owned : owned_) {
    if (owned.weights.is_alias_of(parameters_.values())) continue;
    owned.slice.of(parameters_.values()).copy_(slot == Slot::average ? owned.average : owned.weights);
  }
}

}  // namespace gourmet
