#include "sharding/gradient_reducer.h"

namespace gourmet {

void GradientReducer::overlap_next_backward() {
  for (const Parameter* parameter : parameters_.all())
    incomplete_[parameter->offset] = parameter->offset + parameter->size();
  parameters_.on_gradient = [this](const Parameter& parameter) {
    incomplete_.erase(parameter.offset);
    send_down_to(incomplete_.empty() ? 0 : incomplete_.rbegin()->second);
    if (parameter.hidden) collectives_.progress();
  };
}

void GradientReducer::finish() {
  parameters_.on_gradient = nullptr;
  send_down_to(0);
  collectives_.wait();
  unsent_ = buckets_.size();
}

void GradientReducer::send_down_to(int64_t complete_from) {
  while (unsent_ > 0 && buckets_[unsent_ - 1].begin >= complete_from) {
    const Bucket& bucket = buckets_[--unsent_];
    collectives_.reduce(bucket.of(parameters_.gradients()), bucket.owner);
  }
}

}  // namespace gourmet
