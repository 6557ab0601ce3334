#include "models/kernels/onednn.h"

#include <dlfcn.h>

#include "common/errors.h"

namespace gourmet {

const OneDnn& OneDnn::get() {
  static const OneDnn functions = [] {
#ifdef GOURMET_SANITIZED
    // Sanitizers refuse a scope of its own. Its products are then slow, but right.
    constexpr int kScope = RTLD_LOCAL;
#else
    constexpr int kScope = RTLD_LOCAL | RTLD_DEEPBIND;
#endif
    void* library = dlopen(GOURMET_ONEDNN_LIBRARY, RTLD_NOW | kScope);
    if (library == nullptr) throw UserError("cannot load oneDNN: {}; add its folder to LD_LIBRARY_PATH", dlerror());
    return OneDnn{reinterpret_cast<decltype(sgemm)>(dlsym(library, "dnnl_sgemm")),
                  reinterpret_cast<decltype(gemm_u8s8s32)>(dlsym(library, "dnnl_gemm_u8s8s32"))};
  }();
  return functions;
}

}  // namespace gourmet
