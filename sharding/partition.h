#pragma once

#include "models/parameters.h"

namespace gourmet {

/// A range of the flat parameter buffer that is exchanged as a unit.
struct Bucket {
  static constexpr int kSeveralOwners = -1;

  int64_t begin;
  int64_t end;
  /// The rank that updates and saves it.
  int owner;

  Tensor of(const Tensor& flat) const { return flat.narrow(0, begin, end - begin); }
};

/// Elements [begin, begin + size) of one parameter.
struct Slice {
  const Parameter* parameter;
  int64_t begin;
  int64_t size;

  /// In the flat buffers.
  int64_t start() const { return parameter->offset + begin; }
  int64_t end() const { return start() + size; }
  Tensor of(const Tensor& flat) const { return flat.narrow(0, start(), size); }
};

/// Who owns what. Each rank has one run of the hidden matrices and one run of the rest, so Muon's work and memory are
/// both spread evenly.
class Partition {
 public:
  /// With `whole_matrices`, no hidden matrix is split between ranks.
  Partition(const Parameters& parameters, int ranks, bool whole_matrices);

  /// In the order of the buffer, which they cover.
  const std::vector<Bucket>& buckets() const { return buckets_; }
  /// The same cover in few, large buckets, whoever owns them. An exchange with each owner passes through every rank in
  /// turn, so the waits of all of them grow with the square of the ranks.
  std::vector<Bucket> joint_buckets() const;
  const std::vector<Slice>& slices(int rank) const { return slices_[rank]; }

 private:
  void split_by_elements(std::span<Parameter* const> parameters);
  void split_by_matrices(std::span<Parameter* const> matrices);
  void assign(const Slice& slice, int owner);

  std::vector<Bucket> buckets_;
  std::vector<std::vector<Slice>> slices_;
};

}  // namespace gourmet
