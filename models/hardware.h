#pragma once

#include "common/config.pb.h"

/// What this host offers. Asking needs no LibTorch.
namespace gourmet {

/// The GPUs that a job with this setting may use.
int gpu_count(Config::Device device = Config::DEVICE_AUTO);

/// The cores that this process may run on.
int available_cores();

}  // namespace gourmet
