#include "models/kernels/logits.h"

#include "models/kernels/launch.h"

namespace gourmet {

using namespace kernels;

void smoothed_cross_entropy_(const Tensor& logits, const Staged<LogitRow>& rows, double smoothing,
                             const Tensor& losses) {
  with_type_of(logits, [&]<class T>() {
    launch(SmoothedCrossEntropy<T>{data<T>(logits), rows.data(), static_cast<int>(logits.size(1)),
                                   static_cast<float>(smoothing), data<float>(losses)},
           rows.size, logits);
  });
}

void best_classes_(const Tensor& logits, const Staged<LogitRow>& rows, int most_classes, const Tensor& classes,
                   const Tensor& log_probabilities, const Tensor& normalisers) {
  with_type_of(logits, [&]<class T>() {
    const Tensor peaks = float_scratch({rows.size, most_classes / BestClasses<T>::kBlock + 1}, logits);
    launch(BestClasses<T>{data<T>(logits), rows.data(), static_cast<int>(classes.size(1)), tile<float>(peaks),
                          data<int32_t>(classes), data<float>(log_probabilities), data<float>(normalisers)},
           rows.size, logits);
  });
}

void sample_classes_(const Tensor& logits, const Staged<LogitRow>& rows, int most_classes, const float* uniforms,
                     double threshold, const Tensor& classes, const Tensor& log_probabilities) {
  // Far below what a draw can tell apart, and far above a struck logit.
  const auto log_threshold = static_cast<float>(std::log(std::max(threshold, 1e-30)));
  with_type_of(logits, [&]<class T>() {
    const Tensor sums = float_scratch({rows.size, most_classes / SampleClass<T>::kBlock + 1}, logits);
    launch(SampleClass<T>{data<T>(logits), rows.data(), uniforms, log_threshold, tile<float>(sums),
                          data<int32_t>(classes), data<float>(log_probabilities)},
           rows.size, logits);
  });
}

}  // namespace gourmet
