#include <omp.h>

#include "models/kernels/arithmetic/all.h"
#include "models/kernels/cpu_team.h"
#include "models/kernels/device_loops.h"
#include "models/kernels/few_rows.h"

namespace gourmet::kernels {
namespace {

/// The kernel is passed by value: nothing can alias a local copy, so its fields stay in registers.
template <class Kernel>
[[gnu::flatten]] void run_items(Kernel kernel, int64_t begin, int64_t end) {
  for (int64_t item = begin; item < end; ++item) kernel(CpuTeam{}, item);
}

// Login and compute nodes differ, so each kernel is compiled for several instruction sets and one is picked here.
#ifdef __x86_64__
template <class Kernel>
[[gnu::flatten, gnu::target("avx2,fma")]] void run_items_avx2(Kernel kernel, int64_t begin, int64_t end) {
  run_items(kernel, begin, end);
}
#endif

template <class Kernel>
auto best_loop() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return run_items_avx2<Kernel>;
#endif
  return run_items<Kernel>;
}

}  // namespace

template <class Kernel>
void run_on_cpu(const Kernel& kernel, int64_t items, int64_t elements) {
  constexpr int64_t kWorthThreads = 1 << 14;
  static const auto loop = best_loop<Kernel>();
  if (items < 2 || elements < kWorthThreads || omp_get_max_threads() == 1 || omp_in_parallel() != 0) {
    return loop(kernel, 0, items);
  }
#pragma omp parallel
  loop(kernel, items * omp_get_thread_num() / omp_get_num_threads(),
       items * (omp_get_thread_num() + 1) / omp_get_num_threads());
}

#define GOURMET_INSTANTIATE(Kernel) template void run_on_cpu(const Kernel&, int64_t, int64_t);
GOURMET_KERNELS(GOURMET_INSTANTIATE)
GOURMET_INSTANTIATE(ProjectFewRows)

}  // namespace gourmet::kernels
