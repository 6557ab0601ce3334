#pragma once

namespace gourmet {

/// Makes CPU tensors cheap to allocate and to walk through, for the rest of the process.
void tune_host_memory();

}  // namespace gourmet
