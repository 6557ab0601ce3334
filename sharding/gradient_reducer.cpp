#include "sharding/gradient_reducer.h"

#include "models/staging.h"

namespace gourmet {

GradientReducer::GradientReducer(Parameters& parameters, const std::vector<Bucket>& buckets, int ranks,
                                 Collectives& collectives)
    : parameters_(parameters), buckets_(buckets), collectives_(collectives), unsent_(buckets_.size()) {
  if (ranks > 1) parameters.on_gradient = [this](const Parameter& parameter) { note_complete(parameter); };
}

void GradientReducer::expect_backward(bool last) {
  sending_ = last;
  incomplete_buckets_ = buckets_.size();
  for (const Parameter* parameter : parameters_.all()) {
    incomplete_[parameter->offset] = parameter->offset + parameter->size();
  }
}

void GradientReducer::note_complete(const Parameter& parameter) {
  incomplete_.erase(parameter.offset);
  const int64_t complete_from = incomplete_.empty() ? 0 : incomplete_.rbegin()->second;
  const size_t before = incomplete_buckets_;
  while (incomplete_buckets_ > 0 && buckets_[incomplete_buckets_ - 1].begin >= complete_from) --incomplete_buckets_;
  if (incomplete_buckets_ < before) {
    // One graph serves all of a step's passes, so whether to send is asked only when it is replayed.
    when_reached([this, bucket = incomplete_buckets_] {
      if (sending_) send_down_to(bucket);
    });
  }
  if (parameter.hidden) collectives_.progress();
}

void GradientReducer::finish() {
  sending_ = false;
  send_down_to(0);
  collectives_.wait();
  unsent_ = buckets_.size();
}

void GradientReducer::send_down_to(size_t bucket) {
  while (unsent_ > bucket) {
    const Bucket& next = buckets_[--unsent_];
    const Tensor gradients = next.of(parameters_.gradients());
    next.owner == Bucket::kSeveralOwners ? collectives_.all_reduce(gradients)
                                         : collectives_.reduce(gradients, next.owner);
  }
}

}  // namespace gourmet
