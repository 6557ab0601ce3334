#pragma once

#include <functional>
#include <string>
#include <vector>

namespace gourmet {

/// Processes that do one job together, and small exchanges between them. Every rank must make the same calls in the
/// same order. This class is a process on its own; `World` is the ranks of an MPI job.
class Ranks {
 public:
  virtual ~Ranks() = default;

  int rank() const { return rank_; }
  int size() const { return size_; }
  bool leads() const { return rank_ == 0; }

  /// Rank 0's bytes.
  virtual std::string broadcast(std::string bytes) const { return bytes; }
  /// On rank 0 each rank's bytes; elsewhere nothing.
  virtual std::vector<std::string> gather(const std::string& bytes) const { return {bytes}; }
  /// Runs `action`, which must make no exchange. If it throws anywhere, all ranks throw.
  virtual void together(const std::function<void()>& action) const { action(); }

 protected:
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace gourmet
