#include "models/parameters.h"

#include <algorithm>
#include <atomic>

#include "common/random.h"
#include "models/kernels/launch.h"

namespace gourmet {

namespace {

int64_t new_identity() {
  static std::atomic<int64_t> made = 0;
  return ++made;
}

}  // namespace

Parameters::Parameters() : identity_(new_identity()) {}

Parameter& Parameters::declare(std::string name, std::vector<int64_t> shape, Initial initial) {
  Parameter& parameter = declared_.emplace_back();
  parameter.name = std::move(name);
  parameter.shape = std::move(shape);
  parameter.initial = initial;
  parameter.owner = this;
  ordered_.push_back(&parameter);
  return parameter;
}

void Parameters::allocate(const Compute& compute) {
  compute_ = compute;
  std::ranges::stable_partition(ordered_, [](const Parameter* parameter) { return !parameter->hidden; });
  int64_t end = 0;
  for (Parameter* parameter : ordered_) {
    parameter->offset = end;
    end += (parameter->size() + kAlignment - 1) / kAlignment * kAlignment;
  }
  values_ = at::zeros({end}, compute.options());
  for (Parameter* p : ordered_) p->value = values_.narrow(0, p->offset, p->size()).view(p->shape);
}

void Parameters::allocate_gradients() {
  gradients_ = at::zeros_like(values_, at::kFloat);
  for (Parameter* p : ordered_) p->gradient = gradients_.narrow(0, p->offset, p->size()).view(p->shape);
}

void Parameters::initialize(int64_t seed) {
  for (const Parameter* parameter : ordered_) {
    const Tensor& value = parameter->value;
    switch (parameter->initial.kind) {
      case Initial::Kind::zeros:
        value.zero_();
        break;
      case Initial::Kind::ones:
        value.fill_(1);
        break;
      case Initial::Kind::mean:
        value.fill_(1.0 / static_cast<double>(value.numel()));
        break;
      case Initial::Kind::identity:
        value.zero_().diagonal(0, -2, -1).fill_(1);
        break;
      case Initial::Kind::uniform:
        kernels::with_type_of(value, [&]<class T>() {
          const auto key = static_cast<uint32_t>(RandomKey(seed).with(parameter->name).bits());
          const auto bound = static_cast<float>(parameter->initial.bound);
          kernels::launch_on_spans(kernels::FillUniform<T>{kernels::data<T>(value), value.numel(), key, bound}, value);
        });
    }
  }
}

void Parameters::forget_uses() const {
  for (const Parameter* parameter : ordered_) parameter->pending_uses = 0;
}

void Parameters::refresh() {
  for (Parameter* parameter : ordered_) {
    if (compute_.quantized && parameter->hidden) parameter->quantize();
  }
}

void Parameters::freeze(const std::vector<const Parameter*>& chosen) {
  for (Parameter* parameter : ordered_) {
    const bool frozen = std::ranges::contains(chosen, parameter);
    if (std::exchange(parameter->frozen, frozen) != frozen) identity_ = new_identity();
  }
}

const Parameter* Parameters::find(std::string_view name) const {
  const auto found = std::ranges::find(ordered_, name, &Parameter::name);
  return found != ordered_.end() ? *found : nullptr;
}

int64_t Parameters::count() const {
  int64_t total = 0;
  for (const Parameter* parameter : ordered_) total += parameter->size();
  return total;
}

}  // namespace gourmet
