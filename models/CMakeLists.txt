# Each program links LibTorch itself, if it needs it.
gourmet_library(models gourmet_data $<COMPILE_ONLY:torch> OpenMP::OpenMP_CXX nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
# oneDNN is opened at run time: see kernels/onednn.h.
target_include_directories(gourmet_models SYSTEM PRIVATE $<TARGET_PROPERTY:DNNL::dnnl,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_options(gourmet_models INTERFACE "LINKER:-rpath,$<TARGET_FILE_DIR:DNNL::dnnl>")
set_source_files_properties(kernels/onednn.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                            COMPILE_DEFINITIONS GOURMET_ONEDNN_LIBRARY="$<TARGET_SONAME_FILE_NAME:DNNL::dnnl>")
target_precompile_headers(gourmet_models PRIVATE $<$<COMPILE_LANGUAGE:CXX>:${CMAKE_CURRENT_SOURCE_DIR}/tensor.h>
                          $<$<COMPILE_LANGUAGE:CXX>:${PROJECT_BINARY_DIR}/generated/common/config.pb.h>)
# Without these two promises, which change no result, the compiler will not vectorise a square root or a select.
set_source_files_properties(kernels/cpu_loops.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                            COMPILE_OPTIONS "-O3;-fno-math-errno;-fno-trapping-math")
if(GOURMET_CUDA)
  target_link_libraries(gourmet_models PUBLIC CUDA::cudart CUDA::cublasLt)
  target_include_directories(gourmet_models SYSTEM PRIVATE ${CUTLASS_INCLUDE_DIR})
  target_compile_options(gourmet_models PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
endif()
compile_apart(hardware.cpp formats/model_card.cpp)
# It includes all of ATen, whose names would clash with the kernels'.
compile_apart(kernels/autograd.cpp)
