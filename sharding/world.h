#pragma once

#include <span>
#include <stdexcept>

#include "common/ranks.h"

namespace gourmet {

/// Thrown on every rank once one of them has printed why they must all stop.
class AllRanksFailed : public std::exception {};

/// The ranks of an MPI job. It starts and ends MPI, so a process has one.
class World final : public Ranks {
 public:
  World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World() override;

  /// Among the ranks of this host.
  int local_rank() const { return local_rank_; }
  bool many_hosts() const { return many_hosts_; }
  /// This rank's part of the cores that it may run on: ranks of a host may share them.
  int cores() const { return cores_; }

  void sum(std::span<double> values) const;
  std::string broadcast(std::string bytes) const override;
  std::vector<std::string> gather(const std::string& bytes) const override;
  /// The lowest rank that fails prints the message, and all throw AllRanksFailed.
  void together(const std::function<void()>& action) const override;

  /// Ends all ranks, for a failure that the others cannot know of.
  [[noreturn]] void abort(const std::exception& error, const std::string& phase) const;

 private:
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
      return job.run(arguments...);
    } catch (const AllRanksFailed&) {
      throw;
    } catch (const std::exception& error) {
      world.abort(error, job.phase());
    }
  } catch (const AllRanksFailed&) {
    return 1;
  }
}

}  // namespace gourmet
