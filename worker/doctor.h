#pragma once

#include "common/config.pb.h"

namespace gourmet {

/// One rank of `gourmet doctor`. Rank 0 prints the report. Returns the exit status, which is 0 if all is well.
int run_doctor(Config::Device device);

}  // namespace gourmet
