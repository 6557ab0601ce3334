#include "sharding/partition.h"

#include <algorithm>

#include "sharding/orthogonalize.h"

namespace gourmet {

Partition::Partition(const Parameters& parameters, int ranks, bool whole_matrices) : slices_(ranks) {
  const std::span all(parameters.all());
  const size_t others = whole_matrices ? std::ranges::count(all, false, &Parameter::hidden) : all.size();
  split_by_elements(all.first(others));
  split_by_matrices(all.subspan(others));
}

std::vector<Bucket> Partition::joint_buckets() const {
  constexpr int64_t kElements = 1 << 23;
  std::vector<Bucket> joint;
  for (int64_t begin = 0; begin < buckets_.back().end; begin += kElements) {
    joint.push_back({begin, std::min(begin + kElements, buckets_.back().end), Bucket::kSeveralOwners});
  }
  return joint;
}

void Partition::split_by_elements(std::span<Parameter* const> parameters) {
  const int64_t total = parameters.back()->offset + parameters.back()->size();
  const int64_t per_rank = (total / std::ssize(slices_) / 64 + 1) * 64;
  for (const Parameter* parameter : parameters) {
    for (int64_t begin = 0; begin < parameter->size();) {
      const int64_t owner = (parameter->offset + begin) / per_rank;
      const int64_t end = std::min(parameter->size(), (owner + 1) * per_rank - parameter->offset);
      assign({parameter, begin, end - begin}, static_cast<int>(owner));
      begin = end;
    }
  }
}

void Partition::split_by_matrices(std::span<Parameter* const> matrices) {
  const auto work = [](const Parameter* matrix) { return orthogonalization_work(matrix->shape[0], matrix->shape[1]); };
  double total = 0;
  for (const Parameter* matrix : matrices) total += work(matrix);
  double before = 0;
  for (const Parameter* matrix : matrices) {
    assign({matrix, 0, matrix->size()}, static_cast<int>((before + work(matrix) / 2) / total * std::ssize(slices_)));
    before += work(matrix);
  }
}

void Partition::assign(const Slice& slice, int owner) {
  // Large enough to hide the latency of an exchange, small enough to start early in the backward pass.
  constexpr int64_t kBucketElements = 1 << 21;
  slices_[owner].push_back(slice);
  const int64_t end = slice.end();
  if (buckets_.empty()) buckets_.push_back({0, 0, owner});
  while (buckets_.back().end < end) {
    const Bucket& last = buckets_.back();
    if (last.owner != owner || last.end - last.begin == kBucketElements)
      buckets_.push_back({last.end, last.end, owner});
    buckets_.back().end = std::min(end, buckets_.back().begin + kBucketElements);
  }
}

}  // namespace gourmet
