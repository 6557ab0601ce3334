#pragma once

#include "models/kernels/arithmetic/scalar.h"

namespace gourmet::kernels {

/// Cross-entropy against 1 - smoothing on the reference and smoothing / (classes - 1) on each other class.
/// It overwrites the logits with the loss's gradient. An item is a row.
template <class T>
struct SmoothedCrossEntropy {
  T* logits;
  int classes;
  const int32_t* references;
  float smoothing;
  float* losses;  // [rows, 2]: smoothed, plain

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t row) const {
    T* z = logits + row * classes;
    const int reference = references[row];
    const float peak = team.max(classes, [&](int i) { return get(z[i]); });
    const float own = get(z[reference]) - peak;
    const float all = team.sum(classes, [&](int i) { return get(z[i]) - peak; });
    team.sync();
    const float total = team.sum(classes, [&](int i) {
      const float e = exp_of_negative(get(z[i]) - peak);
      put(z[i], e);
      return e;
    });
    const float inverse = 1 / total;
    const float elsewhere = smoothing / static_cast<float>(classes - 1);
    team.each(classes, [&](int i) { put(z[i], get(z[i]) * inverse - elsewhere); });
    team.sync();
    team.once([&] {
      put(z[reference], exp_of_negative(own) * inverse - (1 - smoothing));
      losses[2 * row] = logf(total) - (1 - smoothing) * own - elsewhere * (all - own);
      losses[2 * row + 1] = logf(total) - own;
    });
  }
};

/// The `count` likeliest classes of each row, best first, with their log-probabilities. One pass finds the peak of
/// each block of classes; each pick then searches the peaks and one block. It overwrites the logits. An item is a row.
template <class T>
struct BestClasses {
  static constexpr int kBlock = 256;
  T* logits;
  int classes;
  const int32_t* barred;  // [rows]: a class that the row may not pick, or -1
  int count;
  float* peaks;  // [rows, blocks]
  int32_t* best;
  float* log_probabilities;

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t row) const {
    T* z = logits + row * classes;
    const int blocks = (classes + kBlock - 1) / kBlock;
    float* block_peak = peaks + row * blocks;
    const auto size_of = [&](int block) { return smaller(kBlock, classes - block * kBlock); };
    const auto find_peak = [&](int block) {
      const float value = team.max(size_of(block), [&](int i) { return get(z[block * kBlock + i]); });
      team.once([&] { block_peak[block] = value; });
      team.sync();
    };
    const auto strike = [&](int index) {
      team.sync();
      team.once([&] { put(z[index], kLowest); });
      team.sync();
      find_peak(index / kBlock);
    };
    const auto highest = [&] { return team.max(blocks, [&](int i) { return block_peak[i]; }); };
    // The first place that holds the value; the last if none does, as with NaN.
    const auto place_of = [&](int size, float value, auto at) {
      const auto last = static_cast<float>(size - 1);
      return static_cast<int>(-team.max(size, [&](int i) { return at(i) == value ? -static_cast<float>(i) : -last; }));
    };

    for (int block = 0; block < blocks; ++block) find_peak(block);
    const float peak = highest();
    const float normaliser = peak + logf(team.sum(classes, [&](int i) { return exp_of_negative(get(z[i]) - peak); }));
    if (barred[row] >= 0) strike(barred[row]);
    for (int pick = 0; pick < count; ++pick) {
      const float value = highest();
      const int block = place_of(blocks, value, [&](int i) { return block_peak[i]; });
      const int index =
          block * kBlock + place_of(size_of(block), value, [&](int i) { return get(z[block * kBlock + i]); });
      team.once([&] {
        best[row * count + pick] = index;
        log_probabilities[row * count + pick] = value - normaliser;
      });
      strike(index);
    }
  }
};

}  // namespace gourmet::kernels
