#include "models/kernels/embedding.h"

#include <algorithm>
#include <numeric>

#include "models/kernels/autograd.h"
#include "models/kernels/launch.h"

namespace gourmet {

using namespace kernels;

Tensor sinusoid_table(int positions, int width, at::Device device, ModelConfig::Positions kind) {
  const int half = width / 2;
  const double steps = kind == ModelConfig::POSITIONS_MARIAN ? half : half - 1;
  std::vector<double> frequencies(half);
  for (int i = 0; i < half; ++i) frequencies[i] = std::pow(10000.0, -i / steps);
  std::vector<double> places(positions);
  std::iota(places.begin(), places.end(), kind == ModelConfig::POSITIONS_FAIRSEQ ? 2.0 : 0.0);
  const Tensor angles = upload(places, at::kCPU).outer(upload(frequencies, at::kCPU));
  return at::cat({angles.sin(), angles.cos()}, 1).to(device, at::kFloat);
}

TokenInput::TokenInput(Tokens own, const Rows& rows, bool for_training, Staging& staging) {
  own.resize(rows.count(), kNoToken);
  tokens = staging.add(own);
  if (!for_training) return;

  std::vector<uint64_t> pairs;
  for (size_t row = 0; row < own.size(); ++row) {
    if (own[row] >= 0) pairs.push_back(static_cast<uint64_t>(own[row]) << 32 | row);
  }
  std::ranges::sort(pairs);
  std::vector<int32_t> order(own.size());
  std::vector<int32_t> starts;
  for (int32_t i = 0; i < std::ssize(pairs); ++i) {
    order[i] = static_cast<int32_t>(pairs[i]);
    if (i == 0 || own[order[i]] != own[order[i - 1]]) starts.push_back(i);
  }
  starts.resize(own.size() + 1, static_cast<int32_t>(pairs.size()));
  rows_by_token = staging.add(order);
  runs = staging.add(starts);
}

Tensor embed(const TokenInput& input, const Parameter& table, const Tensor& sinusoids, Dropout dropout,
             const Rows& rows) {
  const auto width = static_cast<int>(table.value.size(1));
  const DropoutMask mask = dropout.mask(rows);
  Tensor out = at::empty({rows.count(), width}, table.value.options());
  with_type_of(out, [&]<class T>() {
    launch(Embed<T>{input.tokens.data(), rows.positions.data(), data<T>(table.value), data<float>(sinusoids), width,
                    mask, data<T>(out)},
           rows.count(), out);
  });
  record({}, {out}, {&table}, [=, &table](const Tensors& d) {
    with_type_of(d[0], [&]<class T>() {
      launch(EmbedBackward<T>{input.tokens.data(), input.rows_by_token.data(), input.runs.data(), width, mask,
                              data<T>(d[0]), data<float>(table.gradient)},
             input.tokens.size, d[0]);
    });
    return Tensors{};
  });
  return out;
}

}  // namespace gourmet
