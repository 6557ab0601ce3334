#include "models/checks/bench.h"

#include "common/random.h"

namespace gourmet {

Tensor check_noise(at::IntArrayRef shape, uint64_t seed) {
  std::vector<float> values(c10::multiply_integers(shape));
  const RandomKey key(seed);
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(2 * key.with(i).uniform() - 1);
  return upload(values, at::kCPU).view(shape);
}

double relative_error(const Tensor& actual, const Tensor& expected) {
  const Tensor exact = expected.detach().to(at::kCPU, at::kDouble);
  const double error =
      actual.detach().to(at::kCPU, at::kDouble).sub(exact).norm().item<double>() / exact.norm().item<double>();
  return std::isnan(error) ? INFINITY : error;
}

namespace checks {
namespace {

std::vector<PackedSentence> pack(const std::vector<int>& lengths) {
  std::vector<PackedSentence> sentences;
  sentences.reserve(lengths.size());
  for (size_t i = 0; i < lengths.size(); ++i) {
    // One language has no sentence.
    sentences.push_back({lengths[i], static_cast<Language>(1 + i * (Sentences::kLanguages - 1) / lengths.size()), i});
  }
  return sentences;
}

}  // namespace

Bench::Input Bench::input(at::IntArrayRef shape, double scale) {
  const Tensor actual = check_noise(shape, ++seed_).mul(scale).to(compute_.options());
  const Tensor exact = actual.to(at::kCPU, at::kDouble);
  return inputs_.emplace_back(Input{actual.requires_grad_(), exact.requires_grad_()});
}

Bench::Weight Bench::weight(std::vector<int64_t> shape, double scale, bool by_language) {
  Parameters& owner = parameters_.emplace_back();
  Parameter& parameter = owner.declare("", std::move(shape), {Initial::Kind::uniform, scale});
  if (by_language) parameter.first_language_row = 0;
  owner.allocate(compute_);
  owner.allocate_gradients();
  owner.initialize(static_cast<int64_t>(++seed_));
  // Ops must add to a gradient, not replace it.
  parameter.gradient.fill_(1);
  return weights_.emplace_back(Weight{&parameter, parameter.value.to(at::kCPU, at::kDouble).requires_grad_()});
}

void Bench::compare(std::string op, const Tensors& actual, const Tensors& exact) {
  double value = 0;
  Tensors d_actual;
  Tensors d_exact;
  for (size_t i = 0; i < actual.size(); ++i) {
    value = std::max(value, relative_error(actual[i], exact[i]));
    d_actual.push_back(check_noise(actual[i].sizes(), ++seed_).to(compute_.options()));
    d_exact.push_back(d_actual.back().to(at::kCPU, at::kDouble));
  }
  backpropagate(actual, d_actual);
  backpropagate(exact, d_exact);
  double gradient = 0;
  for (const Input& x : inputs_) gradient = std::max(gradient, relative_error(x.actual.grad(), x.exact.grad()));
  for (const Weight& w : weights_) {
    gradient = std::max(gradient, relative_error(w.actual->gradient.sub(1), w.exact.grad()));
  }
  report(std::move(op), value, gradient);
}

void Bench::report(std::string op, double value, std::optional<double> gradient) {
  errors.push_back({std::move(op), value, gradient, compute_.type == at::kFloat ? 1e-4 : 1e-2});
  inputs_.clear();
  weights_.clear();
}

Sentences::Sentences(const std::vector<int>& lengths, Staging& staging)
    : rows(pack(lengths), staging), on_host_(pack(lengths), host_) {
  host_.run([] { return Tensors(); });
}

Tensor Sentences::languages() const {
  return upload(std::span(on_host_.languages.data(), rows.count()), at::kCPU).to(at::kLong);
}

Tensor Sentences::factors(Dropout dropout, int count, int first) const {
  std::vector<double> values;
  for (int64_t row = 0; row < rows.count(); ++row) {
    const auto factor = dropout.mask(on_host_).factors(row);
    for (int i = 0; i < count; ++i) values.push_back(factor(first + i));
  }
  return upload(values, at::kCPU).view({-1, count});
}

}  // namespace checks
}  // namespace gourmet
