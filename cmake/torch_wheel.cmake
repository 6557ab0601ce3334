# The target `torch`, from a PyTorch wheel with CUDA, for programs that move to another host as a bundle.

# The wheel's include folder also has its own Protobuf, fmt and oneDNN, which must not stand in for ours.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/torch-include)
foreach(folder ATen c10 caffe2 torch)
  file(CREATE_LINK ${GOURMET_TORCH_WHEEL}/torch/include/${folder} ${PROJECT_BINARY_DIR}/torch-include/${folder} SYMBOLIC)
endforeach()

add_library(torch INTERFACE IMPORTED)
target_include_directories(torch INTERFACE ${PROJECT_BINARY_DIR}/torch-include)
foreach(library torch_cuda torch_cpu c10_cuda c10)
  target_link_libraries(torch INTERFACE ${GOURMET_TORCH_WHEEL}/torch/lib/lib${library}.so)
endforeach()
target_link_libraries(torch INTERFACE CUDA::cudart)
# The wheel's libraries find the rest of their own at run time.
target_link_options(torch INTERFACE LINKER:--allow-shlib-undefined)
# RUNPATH and not RPATH, so that the bundle's LD_LIBRARY_PATH comes before this host's folders.
target_link_options(torch INTERFACE LINKER:--enable-new-dtags)

# 8.0;9.0+PTX as CMake spells it: 80-real;90
list(TRANSFORM TORCH_CUDA_ARCH_LIST REPLACE "^([0-9]+)\\.([0-9])$" "\\1\\2-real" OUTPUT_VARIABLE CMAKE_CUDA_ARCHITECTURES)
list(TRANSFORM CMAKE_CUDA_ARCHITECTURES REPLACE "^([0-9]+)\\.([0-9])\\+PTX$" "\\1\\2")
