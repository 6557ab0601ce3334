#pragma once

#include <omp.h>

#include <exception>

#include "models/tensor.h"

namespace gourmet {

/// Calls job(0) to job(count - 1), which must be independent. On a CPU with enough of them each thread takes whole
/// jobs, which beats sharing every small product; otherwise they run in turn.
template <class Job>
void for_each_job(int64_t count, at::Device device, const Job& job) {
  if (!device.is_cpu() || count < omp_get_max_threads() || omp_get_max_threads() == 1) {
    for (int64_t i = 0; i < count; ++i) job(i);
    return;
  }
  std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic)
  for (int64_t i = 0; i < count; ++i) {
    try {
      job(i);
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace gourmet
