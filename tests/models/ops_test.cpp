#include "common/random.h"
#include "models/checks/op_checks.h"
#include "models/kernels/matrix.h"
#include "tests/support/devices.h"

namespace gourmet::testing {
namespace {

using Heads = std::pair<int, int>;
using EveryOp = ::testing::TestWithParam<std::tuple<Heads, at::DeviceType, at::ScalarType>>;

TEST_P(EveryOp, MatchesPlainAtenInValueAndGradient) {
  const auto& [heads, device, type] = GetParam();
  GOURMET_SKIP_WITHOUT(device);
  const std::vector<OpError> errors = check_ops(compute_on(device, type), heads.first, heads.second);
  EXPECT_GE(errors.size(), 19);
  for (const OpError& error : errors) {
    EXPECT_TRUE(error.passes()) << error.op << ": " << error.value << ", " << error.gradient.value_or(0);
  }
}

// Each head width that tensor cores take, one that they do not, and a model width that is no multiple of 8.
INSTANTIATE_TEST_SUITE_P(, EveryOp,
                         on_every_device(::testing::Values(Heads{3, 32}, Heads{9, 64}, Heads{1, 128}, Heads{2, 12},
                                                           Heads{3, 10})),
                         kNameByDevice);

TEST(Products, MatchAtenAtEverySmallShape) {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    const auto size = [&](int side, int most) {
      return static_cast<int64_t>(1 + RandomKey(seed).with(side).below(most));
    };
    const Tensor x = check_noise({size(0, 20), 4 * size(1, 40)}, seed);
    const Tensor weights = check_noise({size(2, 11), x.size(1)}, seed + 1000);
    const Tensor out = at::zeros({x.size(0) + 1, weights.size(0) + 1});
    const Tensor expected = out.clone();
    multiply_into(out.slice(0, 0, -1).slice(1, 0, -1), x, weights.t());
    expected.slice(0, 0, -1).slice(1, 0, -1).copy_(x.mm(weights.t()));
    EXPECT_LT(out.sub(expected).abs().max().item<double>(), 1e-4) << x.sizes() << weights.sizes();
  }
}

}  // namespace
}  // namespace gourmet::testing
