#pragma once

#include "common/config.pb.h"
#include "launch/run_arguments.h"

namespace gourmet {

struct JobShape {
  int nodes = 1;
  int gpus_per_node = 0;
  /// 0 is one for each GPU that the pool leaves, or one.
  int ranks_per_node = 0;
  /// 0 is four beside a GPU, and else a part of a whole node.
  int cpus_per_task = 0;
  /// Pool workers beside the ranks of each node.
  int pool_per_node = 0;
  /// Nodes of a second job, which has pool workers only.
  int pool_nodes = 0;
  /// "mpirun" or "srun".
  std::string launcher = "mpirun";
  int warning_seconds = 300;
  /// A shell file to source first, or empty.
  std::string setup;
  /// For sbatch, each as `--name` or `--name=value`.
  std::vector<std::string> site_options;
};

/// A script for sbatch that trains, and requeues itself until the run is done. Throws a UserError if the shape cannot
/// work, or if some text has a line break.
std::string job_script(const RunArguments& run, const Config& config, JobShape shape);

}  // namespace gourmet
