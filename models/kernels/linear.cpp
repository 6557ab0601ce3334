#include "models/kernels/linear.h"

#include "models/kernels/autograd.h"
#include "models/kernels/launch.h"

namespace gourmet {
namespace {

using namespace kernels;

Tensor linear_forward(const Tensor& x, const Linear& layer, const Rows& rows, bool rectify = false,
                      Dropout dropout = {}) {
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
    const Tensor partial = float_scratch({rows.block_count(), d_out.size(1)}, x);
    with_type_of(x, [&]<class T>() {
      launch(AddBiasBackward<T>{data<T>(d_out), data<T>(rectified), dropout.mask(rows).scale,
                                data<int32_t>(rows.blocks), static_cast<int>(d_out.size(1)), data<float>(partial)},
             rows.block_count(), d_out);
    });
    add_block_sums(partial, *layer.bias, rows);
  }
  multiply_into(layer.weight->gradient, d_out.t(), x, 1);
  return multiply(d_out, layer.weight->value);
}

}  // namespace

Tensor linear(const Tensor& x, const Linear& layer, const Rows& rows) {
  Tensor out = linear_forward(x, layer, rows);
  record({x}, {out}, {layer.weight, layer.bias},
         [x, layer, &rows](const Tensors& d) { return Tensors{linear_backward(x, layer, rows, d[0])}; });
  return out;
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

Tensor language_map(const Tensor& x, const Parameter& maps, const Rows& rows) {
  const Tensor input = x.detach();
  Tensor out = at::empty_like(input);
  for (const LanguageSegment& segment : rows.segments) {
    multiply_into(segment.of(out), segment.of(input), maps.value[segment.language]);
  }
  record({x}, {out}, {&maps}, [input, &maps, &rows](const Tensors& d) {
    const Tensor d_input = at::empty_like(input);
    for (const LanguageSegment& segment : rows.segments) {
      multiply_into(maps.gradient[segment.language], segment.of(input).t(), segment.of(d[0]), 1);
      multiply_into(segment.of(d_input), segment.of(d[0]), maps.value[segment.language].t());
    }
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

void add_block_sums(const Tensor& partial, const Parameter& parameter, const Rows& rows) {
  const auto width = static_cast<int>(partial.size(1));
  const bool by_language = parameter.first_language_row >= 0;
  launch(SumBlocks{tile<const float>(partial), data<int32_t>(rows.blocks), static_cast<int>(rows.block_count()),
                   by_language ? data<int32_t>(rows.languages) : nullptr, width, data<float>(parameter.gradient)},
         (width + SumBlocks::kColumns - 1) / SumBlocks::kColumns, partial);
}

}  // namespace gourmet
