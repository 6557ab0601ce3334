#include "languages/feature_prediction.h"

#include <algorithm>

#include "common/errors.h"
#include "languages/fusion.h"

namespace gourmet {
namespace {

/// The languages that have a feature.
struct Labelled {
  Labelled(std::span<const std::string> codes, const Typology& typology, size_t feature) {
    for (int64_t row = 0; row < std::ssize(codes); ++row) {
      const std::optional<int64_t> entry = typology.find(codes[row]);
      if (!entry || typology.entries()[*entry].values[feature] < 0) continue;
      rows.push_back(row);
      values.push_back(typology.entries()[*entry].values[feature]);
    }
    classes = std::ssize(typology.features()[feature].values);
  }

  Tensor one_hot() const {
    return at::zeros({std::ssize(rows), classes}, at::kDouble).scatter_(1, upload(values, at::kCPU).unsqueeze(1), 1);
  }
  Tensor scores(const Tensor& vectors) const {
    return leave_one_out(vectors.index_select(0, upload(rows, at::kCPU)), one_hot());
  }
  double right(const Tensor& scores) const {
    return scores.argmax(1).eq(upload(values, at::kCPU)).sum().item<double>();
  }

  std::vector<int64_t> rows;
  std::vector<int64_t> values;
  int64_t classes;
};

}  // namespace

// With the kernel K = cosine + c, whose constant is the intercept, and A = (K + I)^-1, a point that is left out has
// the residual (A y)_i / A_ii.
Tensor leave_one_out(const Tensor& points, const Tensor& labels) {
  constexpr double kIntercept = 100;
  const Tensor unit = unit_rows(points);
  const Tensor kernel = unit.mm(unit.t()).add(kIntercept);
  kernel.diagonal().add_(1);
  const Tensor inverse = kernel.inverse();
  return labels.sub(inverse.mm(labels).div(inverse.diagonal().unsqueeze(1)));
}

PredictionScores score_prediction(const NamedVectors& learned, const Typology& typology,
                                  const std::vector<std::string>& codes) {
  constexpr size_t kFolds = 5;
  constexpr size_t kFewestLanguages = 5;
  // Two codes of one language would give each other away.
  std::vector<std::string> both;
  std::vector<int64_t> entries;
  for (const std::string& code : codes) {
    const std::optional<int64_t> entry = typology.find(code);
    if (!learned.find(code) || !entry || std::ranges::contains(entries, *entry)) continue;
    both.push_back(code);
    entries.push_back(*entry);
  }
  std::map<std::string, size_t> fold_of;
  for (const Typology::Feature& feature : typology.features())
    fold_of.try_emplace(feature.chapter, fold_of.size() % kFolds);
  if (both.size() < kFewestLanguages || fold_of.size() < kFolds)
    throw UserError("prediction takes {} languages that the typology has, and {} chapters of features",
                    kFewestLanguages, kFolds);

  PredictionScores sums{.languages = std::ssize(both)};
  const Tensor trained = learned.only(both).values;
  for (size_t fold = 0; fold < kFolds; ++fold) {
    std::vector<bool> used;
    for (const Typology::Feature& feature : typology.features()) used.push_back(fold_of[feature.chapter] != fold);
    const Tensor features = typology.vectors(used);
    const Tensor fused = Fusion(learned, typology, features).vectors(both).values;
    const Tensor described = features.index_select(0, upload(entries, at::kCPU));
    for (size_t f = 0; f < used.size(); ++f) {
      if (used[f]) continue;
      const Labelled labelled(both, typology, f);
      if (labelled.rows.size() < kFewestLanguages) continue;
      sums.values += std::ssize(labelled.rows);
      sums.majority += labelled.right(labelled.one_hot().sum(0).sub(labelled.one_hot()));
      sums.learned += labelled.right(labelled.scores(trained));
      sums.typology += labelled.right(labelled.scores(described.sub(described.mean(0))));
      sums.fused += labelled.right(labelled.scores(fused));
    }
  }
  for (double* right : {&sums.majority, &sums.learned, &sums.typology, &sums.fused})
    *right *= 100 / static_cast<double>(std::max<int64_t>(sums.values, 1));
  return sums;
}

std::vector<int> predict_features(const NamedVectors& vectors, const Typology& typology) {
  const int64_t last = std::ssize(vectors.names) - 1;
  std::vector<int> guesses(typology.features().size(), -1);
  for (size_t f = 0; f < guesses.size(); ++f) {
    Labelled labelled(std::span(vectors.names).first(last), typology, f);
    if (labelled.rows.empty()) continue;
    // Its own label has no say in its guess.
    labelled.rows.push_back(last);
    labelled.values.push_back(0);
    guesses[f] = labelled.scores(vectors.values)[-1].argmax().item<int>();
  }
  return guesses;
}

}  // namespace gourmet
