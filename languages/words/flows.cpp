#include "languages/words/flows.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/linalg_eigh.h>
#include <ATen/ops/linalg_solve.h>
#include <ATen/ops/randint.h>
#include <ATen/ops/randn.h>

#include "common/progress.h"
#include "languages/words/adagrad.h"

namespace gourmet {
namespace {

class Flow {
 public:
  Flow(int64_t size, const at::Generator& random) : half_(size / 2) {
    constexpr int kCouplings = 4;
    constexpr int64_t kHidden = 64;
    weights_.emplace_back(at::eye(size), 0.02);
    for (int i = 0; i < kCouplings; ++i) {
      // The last row of each is a bias.
      weights_.emplace_back(at::randn({half_ + 1, kHidden}, random).div_(std::sqrt(half_ + 1)), 0.05);
      weights_.emplace_back(at::zeros({kHidden + 1, 2 * (size - half_)}), 0.02);
    }
  }

  /// The mean of -log density, less its constant.
  Tensor loss(Tensor x) {
    const auto affine = [](const Tensor& input, const Tensor& weights) {
      return weights[-1].addmm(input, weights.slice(0, 0, -1));
    };
    const Tensor& linear = weights_[0].use();
    Tensor log_volume = std::get<1>(linear.slogdet());
    x = x.mm(linear);
    for (size_t i = 1; i < weights_.size(); i += 2) {
      const Tensor kept = x.slice(1, 0, half_);
      const auto change = affine(affine(kept, weights_[i].use()).tanh(), weights_[i + 1].use()).chunk(2, 1);
      const Tensor log_scale = change[0].tanh();
      log_volume = log_volume.add(log_scale.sum(1).mean());
      x = at::cat({change[1].addcmul(x.slice(1, half_), log_scale.exp()), kept}, 1);
    }
    return x.square().sum(1).mean().mul(0.5).sub(log_volume);
  }

  void step() { std::ranges::for_each(weights_, &Learned::step); }

 private:
  int64_t half_;
  std::vector<Learned> weights_;
};

/// Cayley's transform: orthogonal for any square matrix, and the identity for zeros.
Tensor rotation_of(const Tensor& free) {
  const Tensor skew = free.sub(free.t());
  const Tensor identity = at::eye(free.size(0), free.options());
  return at::linalg_solve(identity.sub(skew), identity.add(skew));
}

Tensor skewed_axes(const Tensor& rows) {
  const Tensor centred = rows.sub(rows.mean(0));
  const Tensor axes = std::get<1>(at::linalg_eigh(centred.t().mm(centred)));
  return axes.mul(centred.mm(axes).pow(3).sum(0).ge(0).mul(2).sub(1));
}

}  // namespace

Tensor match_principal_axes(const Tensor& from, const Tensor& to) { return skewed_axes(from).mm(skewed_axes(to).t()); }

Tensor align_by_flows(const Tensor& from, const Tensor& to, const Tensor& start, int steps, uint64_t seed) {
  constexpr int64_t kBatch = 256;
  // Of the Gaussian round each word, where a coordinate's own is 1.
  constexpr double kDeviation = 0.1;
  const at::Generator random = at::detail::createCPUGenerator(seed);
  const int64_t size = from.size(1);
  const auto scaled = [&](const Tensor& rows) { return rows.mul(std::sqrt(size)).to(at::kFloat); };
  const auto draw = [&](const Tensor& rows) {
    return rows.index_select(0, at::randint(rows.size(0), {kBatch}, random))
        .add_(at::randn({kBatch, size}, random), kDeviation);
  };
  const Tensor sources = scaled(from.mm(start));
  const Tensor targets = scaled(to);
  Flow flow(size, random);
  Learned turn(at::zeros({size, size}), 0.02 / std::sqrt(size));
  Progress progress("aligning", steps);
  for (int step = 0; step < steps; ++step) {
    flow.loss(at::cat({draw(sources).mm(rotation_of(turn.use())), draw(targets)})).backward();
    flow.step();
    turn.step();
    progress.update(step + 1);
  }
  return start.mm(rotation_of(turn.value().to(at::kDouble)));
}

}  // namespace gourmet
