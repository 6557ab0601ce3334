cmake_minimum_required(VERSION 3.27)
project(Gourmet VERSION 0.1.0 LANGUAGES C CXX)

option(GOURMET_CUDA "Build the CUDA kernels and the NCCL collectives" OFF)
option(GOURMET_TESTS "Build the tests, and the benchmarks' helper" ON)
option(GOURMET_WERROR "Treat compiler warnings as errors" OFF)
set(GOURMET_TORCH_WHEEL "" CACHE PATH "A folder that pip has installed PyTorch into, to use in place of LibTorch")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
# The kernels ask for -O3 themselves; elsewhere it only costs build time.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

include(cmake/dependencies.cmake)
include(cmake/library.cmake)

foreach(folder common data evaluation coordinator models sharding worker launch)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()

if(GOURMET_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks/probe)
endif()
