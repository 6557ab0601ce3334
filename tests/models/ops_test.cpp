#include "models/checks/op_checks.h"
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

}  // namespace
}  // namespace gourmet::testing
