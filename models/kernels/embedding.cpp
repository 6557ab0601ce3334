#include "models/kernels/embedding.h"

#include <algorithm>
#include <numeric>

#include "models/kernels/autograd.h"
#include "models/kernels/launch.h"

namespace gourmet {

using namespace kernels;

Tensor sinusoid_table(int positions, int width, at::Device device) {
  const int half = width / 2;
  std::vector<double> frequencies(half);
  for (int i = 0; i < half; ++i) frequencies[i] = std::pow(10000.0, -i / (half - 1.0));
  std::vector<double> places(positions);
  std::iota(places.begin(), places.end(), 0.0);
  const Tensor angles = upload(places, at::kCPU).outer(upload(frequencies, at::kCPU));
  return at::cat({angles.sin(), angles.cos()}, 1).to(device, at::kFloat);
}

Tensor embed(const Tokens& tokens, const Parameter& table, const Tensor& sinusoids, Dropout dropout, const Rows& rows) {
  const auto width = static_cast<int>(table.value.size(1));
  const Tensor ids = upload(tokens, sinusoids.device());
  const DropoutMask mask = dropout.mask(rows);
  Tensor out = at::empty({rows.count(), width}, table.value.options());
  with_type_of(out, [&]<class T>() {
    launch(Embed<T>{data<int32_t>(ids), data<int32_t>(rows.positions), data<T>(table.value), data<float>(sinusoids),
                    width, mask, data<T>(out)},
           rows.count(), out);
  });
  if (!at::GradMode::is_enabled()) return out;

  std::vector<int32_t> order(tokens.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int32_t row) { return tokens[row]; });
  record({}, {out}, {&table}, [=, order = upload(order, ids.device()), &table](const Tensors& d) {
    with_type_of(d[0], [&]<class T>() {
      launch(EmbedBackward<T>{data<int32_t>(ids), data<int32_t>(order), ids.numel(), width, mask, data<T>(d[0]),
                              data<float>(table.gradient)},
             ids.numel(), d[0]);
    });
    return Tensors{};
  });
  return out;
}

}  // namespace gourmet
