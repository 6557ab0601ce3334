#pragma once

#include "languages/named_vectors.h"
#include "languages/typology.h"

/// Guessing a language's features from its vector, by ridge regression on the other languages that have them.
namespace gourmet {

/// Of the guesses for each known value of each language, when that language is left out: percentages right.
struct PredictionScores {
  int64_t languages = 0;
  int64_t values = 0;
  /// The commonest value among the others.
  double majority = 0;
  double learned = 0;
  double typology = 0;
  double fused = 0;
};

/// Over the `codes` that both views have. The vectors that guess a feature are made without its chapter, or they would
/// hold the answer.
PredictionScores score_prediction(const NamedVectors& learned, const Typology& typology,
                                  const std::vector<std::string>& codes);

/// By feature, the value guessed for the last of the vectors from the others; -1 if none of them has the feature.
std::vector<int> predict_features(const NamedVectors& vectors, const Typology& typology);

/// [points, classes]: each point's scores, by a regression that was fitted to the others' `labels`, which are one-hot.
Tensor leave_one_out(const Tensor& points, const Tensor& labels);

}  // namespace gourmet
