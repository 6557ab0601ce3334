#pragma once

#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace gourmet {

/// Thrown on every rank once one of them has printed why they must all stop.
class AllRanksFailed : public std::exception {};

/// The trainer ranks, and small exchanges between their hosts' memories. It starts and ends MPI, so a process has one.
/// Every rank must make the same calls in the same order.
class World {
 public:
  World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World();

  int rank() const { return rank_; }
  int size() const { return size_; }
  bool leads() const { return rank_ == 0; }
  /// Among the ranks of this host.
  int local_rank() const { return local_rank_; }
  bool many_hosts() const { return many_hosts_; }
  static std::string host_name();
  /// This rank's part of the cores that it may run on: ranks of a host may share them.
  int cores() const { return cores_; }

  void sum(std::span<double> values) const;
  /// Rank 0's bytes.
  std::string broadcast(std::string bytes) const;
  /// On rank 0 each rank's bytes; elsewhere nothing.
  std::vector<std::string> gather(const std::string& bytes) const;

  /// Runs `action`, which must make no exchange. If it throws anywhere, the lowest such rank prints the message and all
  /// ranks throw AllRanksFailed.
  void together(const std::function<void()>& action) const;

  /// Ends all ranks, for a failure that the others cannot know of.
  [[noreturn]] void abort(const std::exception& error, const std::string& phase) const;

 private:
  int rank_ = 0;
  int size_ = 1;
  int local_rank_ = 0;
  bool many_hosts_ = false;
  int cores_ = 1;
};

/// Runs one rank's `Job(world).run(arguments...)` and returns its exit status. An exception that the other ranks cannot
/// know of ends them all, with a message that names the job's `phase()`. The job is not destroyed first: that could
/// wait for them.
template <class Job, class... Arguments>
int run_rank(const Arguments&... arguments) {
  try {
    const World world;
    Job job(world);
    try {
      job.run(arguments...);
    } catch (const AllRanksFailed&) {
      throw;
    } catch (const std::exception& error) {
      world.abort(error, job.phase());
    }
  } catch (const AllRanksFailed&) {
    return 1;
  }
  return 0;
}

}  // namespace gourmet
