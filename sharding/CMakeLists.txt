gourmet_library(sharding gourmet_coordinator gourmet_models MPI::MPI_CXX)
target_precompile_headers(gourmet_sharding PRIVATE ${PROJECT_SOURCE_DIR}/models/tensor.h
                          ${PROJECT_BINARY_DIR}/generated/sharding/checkpoint.pb.h)
if(GOURMET_CUDA)
  target_include_directories(gourmet_sharding SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
  target_link_libraries(gourmet_sharding PRIVATE ${NCCL_LIBRARY} CUDA::cudart)
endif()
compile_apart(checkpoint_folder.cpp world.cpp)
