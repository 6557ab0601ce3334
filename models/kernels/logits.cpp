#include "models/kernels/logits.h"

#include "models/kernels/launch.h"

namespace gourmet {

using namespace kernels;

void smoothed_cross_entropy_(const Tensor& logits, const Tensor& references, double smoothing, const Tensor& losses) {
  with_type_of(logits, [&]<class T>() {
    launch(SmoothedCrossEntropy<T>{data<T>(logits), static_cast<int>(logits.size(1)), data<int32_t>(references),
                                   static_cast<float>(smoothing), data<float>(losses)},
           logits.size(0), logits);
  });
}

void best_classes_(const Tensor& logits, const Tensor& barred, const Tensor& classes, const Tensor& log_probabilities) {
  with_type_of(logits, [&]<class T>() {
    const auto width = static_cast<int>(logits.size(1));
    const Tensor peaks = float_scratch({logits.size(0), width / BestClasses<T>::kBlock + 1}, logits);
    launch(BestClasses<T>{data<T>(logits), width, data<int32_t>(barred), static_cast<int>(classes.size(1)),
                          data<float>(peaks), data<int32_t>(classes), data<float>(log_probabilities)},
           logits.size(0), logits);
  });
}

}  // namespace gourmet
