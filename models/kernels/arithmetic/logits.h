#pragma once

#include "models/kernels/arithmetic/scalar.h"

namespace gourmet::kernels {

/// A row of a flat buffer of logits: languages differ in their number of classes.
struct LogitRow {
  int64_t offset;
  int32_t classes;
  int32_t marked;  // the reference, or the class that search may not pick; -1 for none
};

/// Cross-entropy against 1 - smoothing on the reference and smoothing / (classes - 1) on each other class.
/// It overwrites the logits with the loss's gradient, which is zero for a row with no reference. An item is a row.
template <class T>
struct SmoothedCrossEntropy {
  static constexpr bool kWide = true;
  T* logits;
  const LogitRow* rows;
  int multiple;  // to which rows are padded
  float smoothing;
  float* losses;  // [rows, 2]: smoothed, plain

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t row) const {
    T* z = logits + rows[row].offset;
    const int reference = rows[row].marked;
    const int classes = reference < 0 ? 0 : rows[row].classes;
    const int padded = (rows[row].classes + multiple - 1) / multiple * multiple;
    team.each(padded - classes, [&](int i) { put(z[classes + i], 0); });
    if (reference < 0) return team.once([&] { losses[2 * row] = losses[2 * row + 1] = 0; });

    const float peak = team.max(classes, [&](auto i) { return get(z, i); });
    const float own = get(z[reference]) - peak;
    team.sync();
    // In float the exponentials are kept; fewer bits would round them twice, so there they are taken again.
    constexpr bool kKept = std::is_same_v<T, float>;
    const auto exponential = [&](float logit) { return exp_of_negative(logit - peak); };
    const auto totals = team.sum_pair(classes, [&](auto i) {
      const auto logit = get(z, i);
      const auto e = lanewise(exponential, logit);
      if constexpr (kKept) put(z, i, e);
      return several(e, logit - peak);
    });
    const float total = totals.at[0];
    const float inverse = 1 / total;
    const float elsewhere = smoothing / static_cast<float>(classes - 1);
    const auto gradient = [&](float stored) { return (kKept ? stored : exponential(stored)) * inverse - elsewhere; };
    team.each(classes, [&](auto i) { put(z, i, lanewise(gradient, get(z, i))); });
    team.sync();
    team.once([&] {
      put(z[reference], exp_of_negative(own) * inverse - (1 - smoothing));
      losses[2 * row] = logf(total) - (1 - smoothing) * own - elsewhere * (totals.at[1] - own);
      losses[2 * row + 1] = logf(total) - own;
    });
  }
};

/// log sum exp(z), given the largest z.
template <class Team, class T>
GOURMET_KERNEL float log_normaliser(Team team, const T* z, int classes, float peak) {
  const auto exponential = [&](float logit) { return exp_of_negative(logit - peak); };
  return peak + logf(team.sum(classes, [&](auto i) { return lanewise(exponential, get(z, i)); }));
}

template <class Team, class T>
GOURMET_KERNEL void strike_out(Team team, T& logit) {
  team.sync();
  team.once([&] { put(logit, kLowest); });
  team.sync();
}

/// The `count` likeliest classes of each row, best first, with their log-probabilities. One pass finds the peak of
/// each block of classes; each pick then searches the peaks and one block. It overwrites the logits. An item is a row.
template <class T>
struct BestClasses {
  static constexpr int kBlock = 256;
  T* logits;
  const LogitRow* rows;
  int count;
  Tile<float> peaks;  // [rows, most blocks] of scratch
  int32_t* best;
  float* log_probabilities;
  float* normalisers;  // [rows], or null

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t row) const {
    T* z = logits + rows[row].offset;
    const int classes = rows[row].classes;
    const int blocks = (classes + kBlock - 1) / kBlock;
    float* block_peak = &peaks(row, 0);
    const auto size_of = [&](int block) { return smaller(kBlock, classes - block * kBlock); };
    const auto find_peak = [&](int block) {
      const float value = team.max(size_of(block), [&](auto i) { return get(z + block * kBlock, i); });
      team.once([&] { block_peak[block] = value; });
      team.sync();
    };
    const auto strike = [&](int index) {
      strike_out(team, z[index]);
      find_peak(index / kBlock);
    };
    const auto highest = [&] { return team.max(blocks, [&](int i) { return block_peak[i]; }); };
    // The first place that holds the value; the last if none does, as with NaN.
    const auto place_of = [&](int size, float value, auto at) {
      const auto last = static_cast<float>(size - 1);
      return static_cast<int>(-team.max(size, [&](int i) { return at(i) == value ? -static_cast<float>(i) : -last; }));
    };

    for (int block = 0; block < blocks; ++block) find_peak(block);
    const float normaliser = log_normaliser(team, z, classes, highest());
    if (normalisers != nullptr) team.once([&] { normalisers[row] = normaliser; });
    if (rows[row].marked >= 0) strike(rows[row].marked);
    for (int pick = 0; pick < count; ++pick) {
      const float value = highest();
      const int block = place_of(blocks, value, [&](int i) { return block_peak[i]; });
      const int index =
          block * kBlock + place_of(size_of(block), value, [&](int i) { return get(z[block * kBlock + i]); });
      team.once([&] {
        best[row * count + pick] = index;
        log_probabilities[row * count + pick] = value - normaliser;
      });
      if (pick + 1 < count) strike(index);
    }
  }
};

/// Draws one class of each row, other than the marked one, in proportion to its probability. Only classes that are at
/// least as likely as the threshold take part or, if none is, the likeliest (Graça et al. 2019). The draw first picks a
/// block of classes by its sum. It overwrites the logits. An item is a row.
template <class T>
struct SampleClass {
  static constexpr int kBlock = 64;
  T* logits;
  const LogitRow* rows;
  const float* uniforms;  // [rows], in [0, 1)
  float log_threshold;
  Tile<float> sums;  // [rows, most blocks] of scratch
  int32_t* drawn;
  float* log_probabilities;

  template <class Team>
  GOURMET_KERNEL void operator()(Team team, int64_t row) const {
    T* z = logits + rows[row].offset;
    const int classes = rows[row].classes;
    const int blocks = (classes + kBlock - 1) / kBlock;
    const auto highest = [&] { return team.max(classes, [&](auto i) { return get(z, i); }); };
    float peak = highest();
    const float normaliser = log_normaliser(team, z, classes, peak);
    if (rows[row].marked >= 0) {
      strike_out(team, z[rows[row].marked]);
      peak = highest();
    }
    const float least = fminf(normaliser + log_threshold, peak);
    const auto weight = [&](float logit) { return logit >= least ? exp_of_negative(logit - peak) : 0.0F; };
    float total = 0;
    for (int block = 0; block < blocks; ++block) {
      const float sum = team.sum(smaller(kBlock, classes - block * kBlock),
                                 [&](auto i) { return lanewise(weight, get(z + block * kBlock, i)); });
      team.once([&] { sums(row, block) = sum; });
      total += sum;
    }
    team.once([&] {
      float left = uniforms[row] * total;
      // Where rounding leaves the draw beyond the end, the last place with any weight takes it.
      const auto find = [&](int begin, int end, auto weight_at) {
        int found = begin;
        for (int i = begin; i < end; ++i) {
          const float own = weight_at(i);
          found = own > 0 ? i : found;
          if (left < own) break;
          left -= own;
        }
        return found;
      };
      const int first = kBlock * find(0, blocks, [&](int block) { return sums(row, block); });
      drawn[row] = find(first, smaller(first + kBlock, classes), [&](int i) { return weight(get(z[i])); });
      log_probabilities[row] = get(z[drawn[row]]) - normaliser;
    });
  }
};

}  // namespace gourmet::kernels
