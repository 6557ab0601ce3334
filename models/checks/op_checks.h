#pragma once

#include <optional>

#include "models/compute.h"

/// Each fused op beside plain ATen in double precision on the CPU, for `gourmet doctor` and the tests.
namespace gourmet {

/// Relative errors; the gradient's is that of the worst input or parameter.
struct OpError {
  std::string op;
  double value;
  std::optional<double> gradient;
  double tolerance;

  bool passes() const { return value < tolerance && gradient.value_or(0) < tolerance; }
};

/// On sentences of 1 to 70 tokens in three languages, with dropout wherever an op has it.
std::vector<OpError> check_ops(const Compute& compute, int heads, int head_width);

/// Uniform in (-1, 1), in fp32 on the CPU.
Tensor check_noise(at::IntArrayRef shape, uint64_t seed);

/// |actual - expected| / |expected|; infinite if either is not a number.
double relative_error(const Tensor& actual, const Tensor& expected);

}  // namespace gourmet
