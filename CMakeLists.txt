cmake_minimum_required(VERSION 4.4)
project(Gourmet VERSION 0.1.0 LANGUAGES C CXX)

option(GOURMET_CUDA "Build the CUDA kernels and the NCCL collectives" OFF)
option(GOURMET_TESTS "Build the tests, and the benchmarks' helper" ON)
option(GOURMET_WERROR "Treat compiler warnings as errors" OFF)
option(CMAKE_UNITY_BUILD "Compile several files as one: faster from nothing, slower after a small change" ON)
set(GOURMET_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize")
set(GOURMET_TORCH_WHEEL "" CACHE PATH "A folder that pip has installed PyTorch into, to use in place of LibTorch")

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16
   AND NOT (GOURMET_CUDA AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 15))
  message(FATAL_ERROR "Gourmet needs GCC 16, or 15 beside nvcc, but this is ${CMAKE_CXX_COMPILER_VERSION}")
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_DISABLE_PRECOMPILE_HEADERS ${CMAKE_UNITY_BUILD})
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
if(GOURMET_SANITIZE)
  add_compile_options(-fsanitize=${GOURMET_SANITIZE} -fno-sanitize-recover=all -g1)
  # With its checks for null, GCC cannot compile Abseil.
  add_compile_options(-fno-sanitize=null,nonnull-attribute,returns-nonnull-attribute)
  add_link_options(-fsanitize=${GOURMET_SANITIZE})
  # The second keeps Abseil's tables laid out as in its library.
  add_compile_definitions(GOURMET_SANITIZED NDEBUG_SANITIZER)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG")
endif()

foreach(folder common data evaluation coordinator models sharding languages worker launch)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()

install(DIRECTORY docs DESTINATION share/gourmet)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/gourmet)

if(GOURMET_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks/probe)
endif()
