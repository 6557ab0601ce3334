#include "sharding/world.h"

#include <mpi.h>
#include <sched.h>

#include <algorithm>
#include <numeric>
#include <thread>

#include "common/log.h"
#include "common/stopwatch.h"

namespace gourmet {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// MPI_Wait spins, and would take the core from the coordinator or a pool worker.
void wait_politely(MPI_Request& request) {
  constexpr double kSecondsBeforeSleeping = 0.02;
  const Stopwatch waiting;
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0;) {
    if (waiting.seconds() < kSecondsBeforeSleeping) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  }
}

int share_of_cores(MPI_Comm host, int host_size) {
  cpu_set_t own;
  sched_getaffinity(0, sizeof own, &own);
  std::vector<cpu_set_t> all(host_size);
  MPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, host);
  const auto sharers = std::ranges::count_if(all, [&](cpu_set_t other) {
    CPU_AND(&other, &other, &own);
    return CPU_COUNT(&other) > 0;
  });
  return std::max(CPU_COUNT(&own) / static_cast<int>(sharers), 1);
}

}  // namespace

World::World() {
  const std::string_view slurm_tasks = variable("SLURM_STEP_NUM_TASKS");
  const bool by_mpirun = !variable("OMPI_COMM_WORLD_SIZE").empty();
  const bool several_by_srun = !by_mpirun && !slurm_tasks.empty() && slurm_tasks != "1";
  if (!several_by_srun && variable("OMPI_COMM_WORLD_SIZE") == variable("OMPI_COMM_WORLD_LOCAL_SIZE")) {
    // On one host, shared memory is all that is needed; Open MPI would otherwise probe the network and open ports.
    setenv("OMPI_MCA_pml", "ob1", 0);
    setenv("OMPI_MCA_btl", "self,sm", 0);
  }
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
  if (several_by_srun && size_ == 1) {
    if (variable("SLURM_PROCID") == "0") {
      log::failure(UserError("srun started {} separate one-rank jobs; use `srun --mpi=pmix` or mpirun", slurm_tasks));
    }
    MPI_Finalize();
    throw AllRanksFailed();
  }

  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &host);
  int host_size = 0;
  MPI_Comm_rank(host, &local_rank_);
  MPI_Comm_size(host, &host_size);
  many_hosts_ = host_size < size_;
  cores_ = share_of_cores(host, host_size);
  MPI_Comm_free(&host);
}

World::~World() { MPI_Finalize(); }

// Reduced on one rank and then sent, so that all ranks decide from the very same bits.
void World::sum(std::span<double> values) const {
  const auto count = static_cast<int>(values.size());
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ireduce(leads() ? MPI_IN_PLACE : values.data(), values.data(), count, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD,
              &request);
  wait_politely(request);
  MPI_Ibcast(values.data(), count, MPI_DOUBLE, 0, MPI_COMM_WORLD, &request);
  wait_politely(request);
}

std::string World::broadcast(std::string bytes) const {
  auto length = static_cast<int>(bytes.size());
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibcast(&length, 1, MPI_INT, 0, MPI_COMM_WORLD, &request);
  wait_politely(request);
  bytes.resize(length);
  MPI_Bcast(bytes.data(), length, MPI_BYTE, 0, MPI_COMM_WORLD);
  return bytes;
}

std::vector<std::string> World::gather(const std::string& bytes) const {
  const auto length = static_cast<int>(bytes.size());
  std::vector<int> lengths(leads() ? size_ : 0);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Igather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, 0, MPI_COMM_WORLD, &request);
  wait_politely(request);
  std::vector<int> offsets(lengths.size() + 1);
  std::partial_sum(lengths.begin(), lengths.end(), offsets.begin() + 1);
  std::string joined(offsets.back(), '\0');
  MPI_Gatherv(bytes.data(), length, MPI_BYTE, joined.data(), lengths.data(), offsets.data(), MPI_BYTE, 0,
              MPI_COMM_WORLD);
  std::vector<std::string> parts(lengths.size());
  for (size_t i = 0; i < parts.size(); ++i) parts[i] = joined.substr(offsets[i], lengths[i]);
  return parts;
}

void World::together(const std::function<void()>& action) const {
  std::exception_ptr failure;
  try {
    action();
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  int first_failed = failure ? rank_ : size_;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, &first_failed, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD, &request);
  wait_politely(request);
  if (first_failed == size_) return;
  try {
    if (first_failed == rank_) std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    log::failure(error, leads() ? "" : fmt::format("rank {}: ", rank_));
  }
  // The launcher ends every rank when the first one exits.
  MPI_Barrier(MPI_COMM_WORLD);
  throw AllRanksFailed();
}

void World::abort(const std::exception& error, const std::string& phase) const {
  log::failure(error, fmt::format("rank {} failed while {}: ", rank_, phase));
  MPI_Abort(MPI_COMM_WORLD, 1);
  std::abort();
}

}  // namespace gourmet
