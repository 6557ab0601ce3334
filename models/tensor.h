#pragma once

// The few parts of LibTorch that Gourmet uses: <torch/torch.h> takes three times as long to compile.
#include <ATen/core/Tensor.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>
#include <c10/core/GradMode.h>

#include <cstring>
#include <span>
#include <vector>

namespace gourmet {

using Tensor = at::Tensor;

/// A copy of host values on a device.
template <class T>
Tensor upload(std::span<const T> values, at::Device device) {
  Tensor host = at::empty({std::ssize(values)}, at::dtype<T>());
  std::copy(values.begin(), values.end(), host.data_ptr<T>());
  return host.to(device);
}

template <class T>
Tensor upload(const std::vector<T>& values, at::Device device) {
  return upload(std::span<const T>(values), device);
}

template <class T>
std::vector<T> download(const Tensor& tensor) {
  const Tensor host = tensor.to(at::kCPU, c10::CppTypeToScalarType<T>::value).contiguous();
  return {host.data_ptr<T>(), host.data_ptr<T>() + host.numel()};
}

}  // namespace gourmet
