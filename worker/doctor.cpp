#include "worker/doctor.h"

#include <fmt/ranges.h>
#include <sched.h>

#include <set>

#include "common/errors.h"
#include "common/log.h"
#include "common/process.h"
#include "common/stopwatch.h"
#include "models/checks/op_checks.h"
#include "sharding/collectives.h"
#include "sharding/optimizer_check.h"

namespace gourmet {
namespace {

/// "0-7,16-23"
std::string allowed_cores() {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::vector<std::string> runs;
  for (int first = 0; first < CPU_SETSIZE; ++first) {
    if (CPU_ISSET(first, &allowed) == 0) continue;
    int last = first;
    while (last + 1 < CPU_SETSIZE && CPU_ISSET(last + 1, &allowed) != 0) ++last;
    runs.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
    first = last;
  }
  return fmt::format("{}", fmt::join(runs, ","));
}

class Doctor {
 public:
  explicit Doctor(const World& world) : world_(world) {}

  int run(Config::Device device) {
    world_.together([&] {
      compute_ = choose_compute(device, Config::PRECISION_FP32, 0, world_.local_rank());
      start_compute(world_.cores());
    });
    show_ranks();
    check_fused_ops();
    check_collectives();
    world_.together([&] {
      if (faults_ > 0) throw UserError("{} checks failed; do not train on the ranks that they name", faults_);
    });
    print("\nAll is well.\n");
    return 0;
  }

  static std::string phase() { return "checking"; }

 private:
  template <class... Arguments>
  void print(fmt::format_string<Arguments...> format, Arguments&&... arguments) const {
    if (!world_.leads()) return;
    fmt::print(format, std::forward<Arguments>(arguments)...);
    std::fflush(stdout);
  }

  /// Each rank's value, on every rank.
  std::vector<double> of_all_ranks(double own) const {
    std::vector<double> values(world_.size());
    values[world_.rank()] = own;
    world_.sum(values);
    return values;
  }

  std::string verdict(bool passed_here) {
    std::vector<int> failed;
    const std::vector<double> passed = of_all_ranks(passed_here ? 1 : 0);
    for (int rank = 0; rank < world_.size(); ++rank) {
      if (passed[rank] == 0) failed.push_back(rank);
    }
    faults_ += failed.empty() ? 0 : 1;
    return failed.empty() ? "ok" : fmt::format("FAILED on rank {}", fmt::join(failed, ", "));
  }

  void show_ranks() const {
    const std::string host = this_host();
    const std::string gpu = compute_.describe_hardware();
    const auto lines = world_.gather(fmt::format("{:>4}  {:<20} {:<16} {:>7}  {}\n", world_.rank(), host,
                                                 allowed_cores(), world_.cores(), gpu.empty() ? "none" : gpu));
    print("rank  {:<20} {:<16} threads  GPU\n{}", "host", "cores", fmt::join(lines, ""));
    const std::vector<std::string> places = world_.gather(host + gpu);
    if (!gpu.empty() && std::set(places.begin(), places.end()).size() < places.size()) {
      log::warn("some ranks share a GPU; start one rank for each");
    }
  }

  void check_fused_ops() {
    print("\n{:<26} {:<5} {:>9} {:>9}   (relative errors on rank 0)\n", "op", "type", "value", "gradient");
    for (const at::ScalarType type : {at::kFloat, at::kBFloat16}) {
      const Compute compute{compute_.device, type};
      std::vector<OpError> errors;
      world_.together([&] {
        errors = check_ops(compute, /*heads=*/4, /*head_width=*/64);
        std::ranges::copy(check_optimizers(compute), std::back_inserter(errors));
      });
      for (const OpError& error : errors) {
        print("{:<26} {:<5} {:>9.1e} {:>9}   {}\n", error.op, type == at::kFloat ? "fp32" : "bf16", error.value,
              error.gradient ? fmt::format("{:.1e}", *error.gradient) : "", verdict(error.passes()));
      }
    }
  }

  enum class Exchange { reduce, broadcast, all_reduce };

  void check_collectives() {
    const std::unique_ptr<Collectives> collectives = Collectives::create(world_, compute_.device);
    print("\n{} on {} {}\n", compute_.device.is_cuda() ? "NCCL" : "MPI", world_.size(),
          world_.size() == 1 ? "rank" : "ranks");
    for (const int64_t mebibytes : {1, 64}) {
      // Small whole numbers, whose sums are exact in any order.
      const Tensor pattern =
          check_noise({world_.size(), (mebibytes << 18) / world_.size()}, 1).mul(100).round().to(compute_.device);
      for (const auto& [name, kind] : {std::pair{"reduce", Exchange::reduce},
                                       {"broadcast", Exchange::broadcast},
                                       {"all-reduce", Exchange::all_reduce}}) {
        const auto [seconds, right] = time_exchange(*collectives, kind, pattern);
        print("{:<10} {:>3} MiB {:>9.3f} ms {:>8.2f} GB/s   {}\n", name, mebibytes, seconds * 1e3,
              static_cast<double>(pattern.nbytes()) / seconds / 1e9, verdict(right));
      }
    }
  }

  /// As in a step: each rank owns one row of the buffer. Returns the best time, and whether every result was right.
  std::pair<double, bool> time_exchange(Collectives& collectives, Exchange kind, const Tensor& pattern) {
    constexpr int kRounds = 5;
    const int ranks = world_.size();
    bool right = true;
    double seconds = INFINITY;
    for (int round = 0; round < kRounds; ++round) {
      const Tensor buffer = pattern.add(world_.rank());
      of_all_ranks(buffer[0][0].item<double>());
      const Stopwatch clock;
      if (kind == Exchange::all_reduce) collectives.all_reduce(buffer);
      for (int root = 0; root < ranks; ++root) {
        if (kind == Exchange::reduce) collectives.reduce(buffer[root], root);
        if (kind == Exchange::broadcast) collectives.broadcast(buffer[root], root);
      }
      collectives.wait();
      of_all_ranks(buffer[0][0].item<double>());
      seconds = std::min(seconds, clock.seconds());
      for (int root = 0; root < ranks; ++root) {
        if (kind == Exchange::reduce && root != world_.rank()) continue;
        right = right &&
                buffer[root].equal(kind == Exchange::broadcast ? pattern[root].add(root)
                                                               : pattern[root].mul(ranks).add(ranks * (ranks - 1) / 2));
      }
    }
    return {seconds, right};
  }

  const World& world_;
  Compute compute_;
  int faults_ = 0;
};

}  // namespace

int run_doctor(Config::Device device) { return run_rank<Doctor>(device); }

}  // namespace gourmet
