#pragma once

#include <malloc.h>

#include <cstdint>

namespace gourmet {

/// Each step frees and takes the same large blocks. Handed back to the system, they would be faulted in every time.
inline void keep_freed_memory() {
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, INT32_MAX);
}

}  // namespace gourmet
