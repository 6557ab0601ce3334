#pragma once

#include "models/tensor.h"

namespace gourmet {

/// Overwrites logits of [rows, classes] with the gradient of their label-smoothed cross-entropy.
/// references: [rows] int32. losses: [rows, 2] fp32, which gets the smoothed and the plain loss.
void smoothed_cross_entropy_(const Tensor& logits, const Tensor& references, double smoothing, const Tensor& losses);

/// Each row's likeliest classes, best first, into int32 `classes` and fp32 `log_probabilities` of [rows, count].
/// barred: [rows] int32, a class that the row may not pick, or -1. Overwrites the logits.
void best_classes_(const Tensor& logits, const Tensor& barred, const Tensor& classes, const Tensor& log_probabilities);

}  // namespace gourmet
