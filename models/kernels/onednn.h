#pragma once

#include <dnnl.h>

namespace gourmet {

/// The oneDNN functions that Gourmet calls.
///
/// The library is opened in a scope of its own instead of being linked. LibTorch holds another version of it, and both
/// export the same template instances: linked together, one runs the other's initialisation, and its products fall back
/// to reference code at less than half the speed.
struct OneDnn {
  static const OneDnn& get();

  decltype(&dnnl_sgemm) sgemm;
  decltype(&dnnl_gemm_u8s8s32) gemm_u8s8s32;
};

}  // namespace gourmet
