gourmet_library(models gourmet_data torch DNNL::dnnl OpenMP::OpenMP_CXX)
target_precompile_headers(gourmet_models PRIVATE tensor.h ${PROJECT_BINARY_DIR}/generated/common/config.pb.h)
# Without these two promises, which change no result, the compiler will not vectorise a square root or a select.
set_source_files_properties(kernels/cpu_loops.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                            COMPILE_OPTIONS "-O3;-fno-math-errno;-fno-trapping-math")
set_source_files_properties(kernels/cuda/loops.cu PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
