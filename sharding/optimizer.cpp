#include "sharding/optimizer.h"

#include <map>

#include "models/device_memory.h"
#include "models/kernels/launch.h"
#include "models/parallel.h"
#include "sharding/orthogonalize.h"

namespace gourmet {

using namespace kernels;

Optimizer::Optimizer(const TrainConfig& config, const Parameters& parameters, const std::vector<Slice>& slices)
    : config_(config), parameters_(parameters) {
  for (const Slice& slice : slices) {
    const double share = slice.parameter->initial.kind == Initial::Kind::identity ? config.language_map_rate() : 1;
    const bool continues = !runs_.empty() && runs_.back().hidden == slice.parameter->hidden &&
                           runs_.back().share == share &&
                           slice.start() - runs_.back().slices.back().end() < Parameters::kAlignment;
    if (!continues) runs_.push_back({{}, slice.parameter->hidden, share});
    runs_.back().slices.push_back(slice);
  }
  for (Run& run : runs_) allocate(run);
  follow_freezing();
}

void Optimizer::allocate(Run& run) const {
  const auto of = [&](const Tensor& flat) {
    return flat.slice(0, run.slices.front().start(), run.slices.back().end());
  };
  const bool averages = config_.average_steps() > 0;
  run.model = of(parameters_.values());
  run.gradient = of(parameters_.gradients());
  // In fp32 the model's buffer is the master, unless the average is sometimes put there.
  run.weights = run.model.to(at::kFloat, false, /*copy=*/averages);
  run.momentum = at::zeros_like(run.weights);
  if (averages) run.average = run.weights.clone();
  if (!run.hidden || config_.optimizer() != TrainConfig::OPTIMIZER_MUON) run.variance = at::zeros_like(run.weights);
}

Optimizer::Run Optimizer::part_of(const Run& whole, std::span<const Slice> slices) {
  Run run = whole;
  run.slices.assign(slices.begin(), slices.end());
  for (Tensor* values : {&run.model, &run.gradient, &run.weights, &run.momentum, &run.variance, &run.average}) {
    if (values->defined())
      *values = values->narrow(0, whole.offset_of(slices.front()), slices.back().end() - slices.front().start());
  }
  if (run.variance.defined()) return run;
  // A CPU's threads take a matrix each, which stays in their cache; a GPU needs them all at once to be busy.
  std::map<std::pair<std::vector<int64_t>, int64_t>, std::vector<int64_t>> offsets;
  for (const Slice& slice : run.slices) {
    offsets[{slice.parameter->shape, run.model.is_cpu() ? slice.start() : 0}].push_back(run.offset_of(slice));
  }
  for (const auto& [key, places] : offsets) run.stacks.push_back({key.first, upload(places, run.model.device())});
  return run;
}

void Optimizer::follow_freezing() {
  const auto is_frozen = [](const Slice& slice) { return slice.parameter->frozen; };
  learning_.clear();
  for (const Run& run : runs_) {
    for (auto end = run.slices.begin(); end != run.slices.end();) {
      const auto begin = std::find_if_not(end, run.slices.end(), is_frozen);
      end = std::find_if(begin, run.slices.end(), is_frozen);
      if (begin != end) learning_.push_back(part_of(run, {begin, end}));
    }
  }
}

void Optimizer::adopt_changes(const Tensor& before) const {
  for (const Run& run : runs_) {
    const Tensor changed = run.model.ne(before.slice(0, run.slices.front().start(), run.slices.back().end()));
    for (const Tensor& values : {run.weights, run.average}) {
      if (values.defined()) values.copy_(run.model.to(at::kFloat).where(changed, values));
    }
    for (const Tensor& moment : {run.momentum, run.variance}) {
      if (moment.defined()) moment.masked_fill_(changed, 0);
    }
  }
}

Tensor Optimizer::squared_gradient_norm() const {
  const Tensor total = at::zeros({1}, parameters_.gradients().options().dtype(at::kDouble));
  for (const Run& run : learning_) {
    const Tensor sums = float_scratch({Span::count_in(run.gradient.numel())}, run.gradient);
    launch_on_spans(SumSquares{data<float>(run.gradient), run.gradient.numel(), data<float>(sums)}, run.gradient);
    total.add_(sums.sum(at::kDouble));
  }
  return total;
}

void Optimizer::step(double learning_rate, double gradient_scale, int64_t update) {
  for (const Run& run : learning_) {
    if (run.stacks.empty()) step_adam(run, run.share * learning_rate, gradient_scale, update);
    for_each_job(std::ssize(run.stacks), run.model.device(),
                 [&](int64_t i) { step_muon(run, run.stacks[i], learning_rate, gradient_scale); });
  }
  for (const Run& run : runs_) {
    if (!run.average.defined()) continue;
    // Early on, the average looks back over only the last quarter of the run.
    run.average.lerp_(run.weights, 1 / std::clamp<double>(static_cast<double>(update) / 4, 1, config_.average_steps()));
  }
}

// The factor 0.2 sqrt(larger dimension) gives the update the size of AdamW's, so one rate serves both (Liu et al.
// 2025).
void Optimizer::step_muon(const Run& run, const MatrixStack& matrices, double learning_rate,
                          double gradient_scale) const {
  const int64_t count = matrices.offsets.numel();
  const int64_t rows = matrices.shape[0];
  const int64_t columns = matrices.shape[1];
  const MatrixPlaces places{data<int64_t>(matrices.offsets), rows * columns};
  const int64_t items = count * Span::count_in(places.size);
  const double size = 0.2 * std::sqrt(static_cast<double>(std::max(rows, columns)));
  Tensor stack;
  with_enough_memory([&] { stack = at::empty({count, rows, columns}, run.model.options()); });
  with_type_of(stack, [&]<class T>() {
    launch(
        NesterovMomentum<T>{places, data<float>(run.gradient), data<float>(run.momentum),
                            static_cast<float>(gradient_scale), static_cast<float>(config_.momentum()), data<T>(stack)},
        items, stack);
    with_enough_memory([&] { stack = orthogonalize(stack.squeeze(0)); });
    launch(AddUpdates<T>{places, data<T>(stack), static_cast<float>(1 - learning_rate * config_.weight_decay()),
                         static_cast<float>(-learning_rate * size), data<float>(run.weights), data<T>(run.model)},
           items, stack);
  });
}

void Optimizer::step_adam(const Run& run, double learning_rate, double gradient_scale, int64_t update) const {
  const double decay = run.hidden ? config_.weight_decay() : 0;
  const auto remaining = [&](double beta) { return 1 - std::pow(beta, static_cast<double>(update)); };
  with_type_of(run.model, [&]<class T>() {
    launch_on_spans(
        AdamStep<T>{data<float>(run.weights), data<T>(run.model), data<float>(run.gradient), data<float>(run.momentum),
                    data<float>(run.variance), run.weights.numel(), static_cast<float>(gradient_scale),
                    static_cast<float>(config_.beta1()), static_cast<float>(config_.beta2()),
                    static_cast<float>(learning_rate / remaining(config_.beta1())),
                    static_cast<float>(1 / std::sqrt(remaining(config_.beta2()))),
                    static_cast<float>(1 - learning_rate * decay)},
        run.weights);
  });
}

std::vector<StateSlice> Optimizer::state() const {
  std::vector<StateSlice> state;
  for (const Run& run : runs_) {
    for (const Slice& slice : run.slices) {
      for (const auto& [slot, values] : {std::pair{Slot::weights, run.weights},
                                         {Slot::momentum, run.momentum},
                                         {Slot::variance, run.variance},
                                         {Slot::average, run.average}}) {
        if (!values.defined()) continue;
        state.push_back({slot, slice.parameter->name, slice.begin, values.narrow(0, run.offset_of(slice), slice.size)});
      }
    }
  }
  return state;
}

void Optimizer::reset_average() const {
  for (const Run& run : runs_) {
    if (run.average.defined()) run.average.copy_(run.weights);
  }
}

void Optimizer::expose(Slot slot) const {
  for (const Run& run : runs_) {
    if (!run.weights.is_alias_of(run.model)) run.model.copy_(slot == Slot::average ? run.average : run.weights);
  }
}

}  // namespace gourmet
