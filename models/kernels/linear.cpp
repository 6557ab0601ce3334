#include "models/kernels/linear.h"

#include "models/kernels/autograd.h"
#include "models/kernels/launch.h"

namespace gourmet {
namespace {

using namespace kernels;

Tensor linear_forward(const Tensor& x, const Linear& layer, const Rows& rows, bool rectify = false,
                      Dropout dropout = {}) {
  if (x.is_cuda() && layer.bias != nullptr && dropout.rate == 0) {
    return project_on_gpu(x, layer.weight->value, layer.bias->value, rectify);
  }
  Tensor out = layer.weight->project(x);
  if (layer.bias == nullptr) return out;
  with_type_of(out, [&]<class T>() {
    launch(AddBias<T>{data<T>(out), data<T>(layer.bias->value), static_cast<int>(out.size(1)), rectify,
                      dropout.mask(rows)},
           rows.count(), out);
  });
  return out;
}

/// Returns the input's gradient. Given the rectified output, it overwrites `d_out`.
Tensor linear_backward(const Tensor& x, const Linear& layer, const Rows& rows, const Tensor& d_out,
                       const Tensor& rectified = {}, Dropout dropout = {}) {
  if (layer.bias != nullptr) {
    with_type_of(x, [&]<class T>() {
      using Kernel = AddBiasBackward<T>;
      const int64_t blocks = (rows.count() + Kernel::kRows - 1) / Kernel::kRows;
      const auto width = static_cast<int>(d_out.size(1));
      const Tensor partial = float_scratch({blocks, 1, width}, x);
      const Kernel kernel{data<T>(d_out), data<T>(rectified),  dropout.mask(rows).scale, rows.count(),
                          width,          data<float>(partial)};
      launch(kernel, blocks * kernel.strips(), d_out);
      add_block_sums(partial, {layer.bias}, rows);
    });
  }
  if (!layer.weight->frozen) multiply_into(layer.weight->gradient, d_out.t(), x, 1);
  return multiply(d_out, layer.weight->value);
}

}  // namespace

Tensor linear(const Tensor& x, const Linear& layer, const Rows& rows) {
  Tensor out = linear_forward(x, layer, rows);
  record({x}, {out}, {layer.weight, layer.bias},
         [x, layer, &rows](const Tensors& d) { return Tensors{linear_backward(x, layer, rows, d[0])}; });
  return out;
}

Tensor plain_linear(const Tensor& x, const Linear& layer) {
  return differentiable(*layer.bias).addmm(x.to(at::kFloat), differentiable(*layer.weight).t());
}

Tensor feed_forward(const Tensor& x, const Linear& expand, const Parameter& contract, Dropout dropout,
                    const Rows& rows) {
  const Tensor wide = linear_forward(x, expand, rows, true, dropout);
  Tensor out = contract.project(wide);
  record({x}, {out}, {expand.weight, expand.bias, &contract}, [=, &contract, &rows](const Tensors& d) {
    const Tensor d_wide = linear_backward(wide, {&contract}, rows, d[0]);
    return Tensors{linear_backward(x, expand, rows, d_wide, wide, dropout)};
  });
  return out;
}

Tensor swish(const Tensor& x, Dropout dropout, const Rows& rows) {
  const auto apply = [x, mask = dropout.mask(rows)](Tensor values, bool backward) {
    with_type_of(x, [&]<class T>() {
      launch(Swish<T>{data<T>(x), static_cast<int>(x.size(1)), mask, backward, data<T>(values)}, x.size(0), x);
    });
    return values;
  };
  Tensor out = apply(at::empty_like(x), false);
  record({x}, {out}, {}, [apply](const Tensors& d) { return Tensors{apply(d[0].clone(), true)}; });
  return out;
}

LanguageBlocks::LanguageBlocks(const Rows& packed, int width, Staging& staging) {
  std::vector<Block> of_rows;
  std::vector<Block> of_maps;
  for (const auto& [language, begin, size] : packed.segments) {
    of_rows.push_back({begin * width, static_cast<int32_t>(size), width});
    of_maps.push_back({int64_t{language} * width * width, width, width});
  }
  rows = Blocks(std::move(of_rows), staging);
  maps = Blocks(std::move(of_maps), staging);
}

Tensor language_map(const Tensor& x, const Parameter& maps, const LanguageBlocks& blocks) {
  const Tensor input = x.detach();
  Tensor out = at::empty_like(input);
  multiply_blocks({out, blocks.rows}, {input, blocks.rows}, {maps.value, blocks.maps});
  record({x}, {out}, {&maps}, [input, &maps, &blocks](const Tensors& d) {
    const Tensor d_input = at::empty_like(input);
    const BlocksOf incoming{d[0], blocks.rows};
    multiply_blocks({maps.gradient, blocks.maps}, BlocksOf{input, blocks.rows}.t(), incoming, 1);
    multiply_blocks({d_input, blocks.rows}, incoming, BlocksOf{maps.value, blocks.maps}.t());
    return Tensors{d_input};
  });
  return out;
}

Tensor weighted_sum(const Tensors& terms, const Parameter& weights) {
  Tensor out = terms[0].detach().mul(weights.value[0]);
  for (int64_t k = 1; k < std::ssize(terms); ++k) out.addcmul_(terms[k].detach(), weights.value[k]);
  record(terms, {out}, {&weights}, [terms, &weights](const Tensors& d) {
    Tensors d_terms;
    for (int64_t k = 0; k < std::ssize(terms); ++k) {
      weights.gradient[k].add_(terms[k].mul(d[0]).sum(at::kFloat));
      d_terms.push_back(d[0].mul(weights.value[k]));
    }
    return d_terms;
  });
  return out;
}

void add_block_sums(const Tensor& partial, const std::vector<const Parameter*>& parameters, const Rows& rows) {
  std::array<SumBlocks::Gradient, 3> gradients{};
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i] != nullptr) {
      gradients.at(i) = {data<float>(parameters[i]->gradient), parameters[i]->first_language_row >= 0};
    }
  }
  const auto size = [&](int dimension) { return static_cast<int>(partial.size(dimension)); };
  const SumBlocks kernel{data<float>(partial),   size(0),      size(1),      size(2),
                         rows.block_runs.data(), gradients[0], gradients[1], gradients[2]};
  launch(kernel, (gradients[0].by_language ? rows.block_runs.size : 1) * kernel.count * kernel.strips(), partial);
}

}  // namespace gourmet
