#include "data/aligner.h"

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gourmet {
namespace {

constexpr float kNullProbability = 0.08F;
/// Of the Dirichlet prior on each source token's translations.
constexpr double kConcentration = 0.01;

/// exp(digamma(x)): about x - 1/2 for large counts, and far less for small ones.
float discounted(double x) {
  double steps = 0;
  while (x < 4) steps += 1 / x++;
  x -= 0.5;
  return static_cast<float>((x + 1 / (24 * x)) * (steps > 0 ? std::exp(-std::min(steps, 60.0)) : 1));
}

/// exp(-tension |a - b|) is the lesser of two products, each of a factor for a and one for b.
class Diagonal {
 public:
  Diagonal(double tension, size_t longest) : rising_(start(longest + 1)), falling_(rising_.size()) {
    for (size_t n = 1; n <= longest; ++n) {
      for (size_t i = 0; i < n; ++i) {
        rising_[start(n) + i] = static_cast<float>(std::exp(tension * place(i, n)));
        falling_[start(n) + i] = 1 / rising_[start(n) + i];
      }
    }
  }

  static double place(size_t i, size_t n) { return static_cast<double>(i + 1) / static_cast<double>(n); }

  /// The weight of each of `n` source positions, for target position j of m.
  auto weights(size_t n, size_t j, size_t m) const {
    return [up = &rising_[start(n)], down = &falling_[start(n)], below = falling_[start(m) + j],
            above = rising_[start(m) + j]](size_t i) { return std::min(up[i] * below, down[i] * above); };
  }

 private:
  static size_t start(size_t n) { return n * (n - 1) / 2; }

  std::vector<float> rising_;
  std::vector<float> falling_;
};

// Everything about one target token's occurrences needs only its own column of the table, t(f | .), which fits a core's
// cache as a dense array. So the work goes token by token and not sentence by sentence: no hash table, and no locks.
class Aligner {
 public:
  Aligner(const Sentences& sources, const Sentences& targets)
      : sources_(sources),
        targets_(targets),
        null_(std::ranges::max(sources.tokens()) + 1),
        columns_(std::ranges::max(targets.tokens()) + 1),
        row_scales_(null_ + 1, 1) {
    for (uint32_t sentence = 0; sentence < targets.size(); ++sentence) {
      longest_ = std::max({longest_, sources[sentence].size(), targets[sentence].size()});
      for (uint32_t j = 0; j < targets[sentence].size(); ++j)
        columns_[targets[sentence][j]].places.push_back({sentence, j});
    }
    for_each_column([&](Column& column, Dense& dense) { find_rows(column, dense); });
  }

  void iterate(bool fits_tension) {
    const Diagonal diagonal(tension_, longest_);
    for_each_column([&](Column& column, Dense& dense) { count(column, diagonal, dense); });
    std::vector<double> totals(null_ + 1);
    for (const Column& column : columns_) {
      for (size_t k = 0; k < column.rows.size(); ++k) totals[column.rows[k]] += column.counts[k] + kConcentration;
    }
    for (Token row = 0; row <= null_; ++row) row_scales_[row] = 1 / discounted(totals[row] + kConcentration);
    if (fits_tension) fit_tension();
    trained_ = true;
  }

  std::vector<Link> links() {
    const Diagonal diagonal(tension_, longest_);
    std::vector<Link> links(targets_.tokens().size());
    for_each_column([&](Column& column, Dense& dense) {
      count(column, diagonal, dense);
      for (const Place& place : column.places)
        links[targets_.start(place.sentence) + place.position] = link(column, place, diagonal, dense);
    });
    return links;
  }

 private:
  struct Place {
    uint32_t sentence;
    uint32_t position;
  };
  /// Of one target token.
  struct Column {
    std::vector<Place> places;
    /// The source tokens that it meets, and its expected links to each.
    Tokens rows;
    std::vector<float> counts;
    /// Its expected links to any token, and their sum of |i / n - j / m|.
    double linked = 0;
    double distance = 0;
  };
  /// A thread's column, by source token.
  struct Dense {
    std::vector<float> probabilities;
    std::vector<double> counts;
    /// By source position.
    std::vector<float> terms;
  };
  /// Turns a term into the chance of that link.
  struct Posterior {
    float scale;
    float null;
    float prior_scale;
  };

  template <class Work>
  void for_each_column(const Work& work) {
    tbb::parallel_for(
        size_t{0}, columns_.size(),
        [&](size_t token) {
          Dense& dense = dense_.local();
          dense.probabilities.resize(null_ + 1);
          dense.counts.resize(null_ + 1);
          dense.terms.resize(longest_);
          if (!columns_[token].places.empty()) work(columns_[token], dense);
        },
        tbb::simple_partitioner());
  }

  void find_rows(Column& column, Dense& dense) const {
    column.rows.push_back(null_);
    for (const Place& place : column.places) {
      for (const Token token : sources_[place.sentence]) {
        if (std::exchange(dense.counts[token], -1) >= 0) column.rows.push_back(token);
      }
    }
    for (const Token row : column.rows) dense.counts[row] = 0;
    column.rows.shrink_to_fit();
    column.counts.resize(column.rows.size());
  }

  Posterior fill_terms(const Place& place, const Diagonal& diagonal, Dense& dense) const {
    const std::span<const Token> source = sources_[place.sentence];
    const auto weight = diagonal.weights(source.size(), place.position, targets_[place.sentence].size());
    float weights = 0;
    float terms = 0;
#pragma omp simd reduction(+ : weights, terms)
    for (size_t i = 0; i < source.size(); ++i) {
      weights += weight(i);
      terms += dense.terms[i] = weight(i) * dense.probabilities[source[i]];
    }
    const float prior_scale = (1 - kNullProbability) / weights;
    const float null = kNullProbability * dense.probabilities[null_];
    const float total = null + terms * prior_scale;
    return {prior_scale / total, null / total, prior_scale};
  }

  /// The E-step. It leaves the old probabilities and the new counts in `dense`.
  void count(Column& column, const Diagonal& diagonal, Dense& dense) const {
    for (size_t k = 0; k < column.rows.size(); ++k) {
      const Token row = column.rows[k];
      // The floor keeps products clear of subnormal numbers, which are slow.
      dense.probabilities[row] =
          trained_ ? std::max(discounted(column.counts[k] + kConcentration) * row_scales_[row], 1e-20F) : 1;
      dense.counts[row] = 0;
    }
    column.linked = column.distance = 0;
    for (const Place& place : column.places) {
      const std::span<const Token> source = sources_[place.sentence];
      const Posterior posterior = fill_terms(place, diagonal, dense);
      const auto step = 1 / static_cast<float>(source.size());
      auto offset = static_cast<float>(step - Diagonal::place(place.position, targets_[place.sentence].size()));
      float distance = 0;
      for (size_t i = 0; i < source.size(); ++i, offset += step) {
        dense.counts[source[i]] += dense.terms[i] * posterior.scale;
        distance += dense.terms[i] * std::abs(offset);
      }
      dense.counts[null_] += posterior.null;
      column.linked += 1 - posterior.null;
      column.distance += distance * posterior.scale;
    }
    for (size_t k = 0; k < column.rows.size(); ++k) column.counts[k] = static_cast<float>(dense.counts[column.rows[k]]);
  }

  // A rare token is learnt by heart from its own sentence, right or wrong, so its own links are taken out of the
  // counts.
  Link link(const Column& column, const Place& place, const Diagonal& diagonal, Dense& dense) const {
    constexpr float kChanceShare = 0.2F;
    const std::span<const Token> source = sources_[place.sentence];
    const auto weight = diagonal.weights(source.size(), place.position, targets_[place.sentence].size());
    const Posterior posterior = fill_terms(place, diagonal, dense);
    float probability = 0;
    for (size_t i = 0; i < source.size(); ++i) dense.counts[source[i]] -= dense.terms[i] * posterior.scale;
    for (size_t i = 0; i < source.size(); ++i) {
      const auto others = static_cast<float>(std::max(dense.counts[source[i]], 0.0));
      probability += weight(i) * posterior.prior_scale * std::min(others * row_scales_[source[i]], 1.0F);
    }
    for (size_t i = 0; i < source.size(); ++i) dense.counts[source[i]] += dense.terms[i] * posterior.scale;
    const auto best = std::max_element(dense.terms.begin(), dense.terms.begin() + std::ssize(source));
    const float chance = static_cast<float>(column.places.size()) / static_cast<float>(targets_.tokens().size());
    return {*best * posterior.scale > posterior.null ? static_cast<int32_t>(best - dense.terms.begin()) : -1,
            std::log(kChanceShare + (1 - kChanceShare) * probability / chance)};
  }

  /// The mean of |i / n - j / m| under the prior alone, over an even sample of the target tokens.
  double expected_distance(double tension) const {
    constexpr size_t kSampled = 2000;
    const size_t count = std::min(kSampled, targets_.tokens().size());
    double sum = 0;
    for (size_t k = 0, sentence = 0; k < count; ++k) {
      const size_t token = k * targets_.tokens().size() / count;
      while (targets_.start(sentence + 1) <= token) ++sentence;
      const double at = Diagonal::place(token - targets_.start(sentence), targets_[sentence].size());
      double weights = 0;
      double distances = 0;
      for (size_t i = 0, n = sources_[sentence].size(); i < n; ++i) {
        const double distance = std::abs(Diagonal::place(i, n) - at);
        const double weight = std::exp(-tension * distance);
        weights += weight;
        distances += weight * distance;
      }
      sum += distances / weights;
    }
    return sum / static_cast<double>(count);
  }

  /// The likelihood peaks where the prior expects the distance that the links have. The limits are fast_align's.
  void fit_tension() {
    double linked = 0;
    double distance = 0;
    for (const Column& column : columns_) {
      linked += column.linked;
      distance += column.distance;
    }
    double low = 0.1;
    double high = 14;
    while (high - low > 0.01) {
      tension_ = (low + high) / 2;
      (expected_distance(tension_) * linked > distance ? low : high) = tension_;
    }
  }

  const Sentences& sources_;
  const Sentences& targets_;
  /// A source token that is in every sentence.
  Token null_;
  size_t longest_ = 0;
  std::vector<Column> columns_;
  /// By source token: what turns its counts into probabilities.
  std::vector<float> row_scales_;
  double tension_ = 4;
  bool trained_ = false;
  tbb::enumerable_thread_specific<Dense> dense_;
};

}  // namespace

std::vector<Link> align(const Sentences& sources, const Sentences& targets, int iterations) {
  if (targets.size() == 0) return {};
  Aligner aligner(sources, targets);
  for (int i = 1; i < iterations; ++i) aligner.iterate(/*fits_tension=*/i > 1);
  return aligner.links();
}

}  // namespace gourmet
