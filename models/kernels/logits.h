#pragma once

#include "models/kernels/arithmetic/logits.h"
#include "models/staging.h"

/// Logits are a buffer of [n, m], in which each row starts at its own offset and is padded to a multiple of m.
namespace gourmet {

using kernels::LogitRow;

/// Overwrites the logits with the gradient of their label-smoothed cross-entropy against each row's marked class.
/// losses: [rows, 2] fp32, which gets the smoothed and the plain loss.
void smoothed_cross_entropy_(const Tensor& logits, const Staged<LogitRow>& rows, double smoothing,
                             const Tensor& losses);

/// Each row's likeliest classes other than the marked one, best first, into int32 `classes` and fp32
/// `log_probabilities` of [rows, count]. Overwrites the logits. Any `normalisers`, of [rows], get what a
/// logit is above its log-probability.
void best_classes_(const Tensor& logits, const Staged<LogitRow>& rows, int most_classes, const Tensor& classes,
                   const Tensor& log_probabilities, const Tensor& normalisers = {});

/// The same for one class of each row, drawn by its number in `uniforms` from those that are at least as likely as
/// `threshold`. A threshold of 0 is plain sampling, and one above a half is greedy.
void sample_classes_(const Tensor& logits, const Staged<LogitRow>& rows, int most_classes, const float* uniforms,
                     double threshold, const Tensor& classes, const Tensor& log_probabilities);

}  // namespace gourmet
