#include "models/hardware.h"

#include <omp.h>

#ifdef GOURMET_CUDA
#include <cuda_runtime_api.h>
#endif

namespace gourmet {

int gpu_count([[maybe_unused]] Config::Device device) {
#ifdef GOURMET_CUDA
  int count = 0;
  if (device != Config::DEVICE_CPU && cudaGetDeviceCount(&count) == cudaSuccess) return count;
#endif
  return 0;
}

int available_cores() { return omp_get_num_procs(); }

}  // namespace gourmet
