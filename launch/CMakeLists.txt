gourmet_library(launch gourmet_worker CLI11::CLI11 ICU::i18n)
# CLI11's code is compiled once, in cli11.cpp, and not in every sub-command.
target_compile_definitions(gourmet_launch PUBLIC CLI11_COMPILE PRIVATE GOURMET_VERSION="${PROJECT_VERSION}")
# Quick to compile. Not -O0: its copies of templates such as std::string would stand in for every library's.
target_compile_options(gourmet_launch PRIVATE -O1)
target_precompile_headers(gourmet_launch PRIVATE commands/commands.h ${PROJECT_SOURCE_DIR}/models/compute.h
                          <nlohmann/json.hpp>)

set(programs gourmet gourmet-coordinator gourmet-worker gourmet-model gourmet-doctor gourmet-prepare)
foreach(program ${programs})
  add_executable(${program} programs/${program}.cpp)
  target_link_libraries(${program} PRIVATE gourmet_launch)
  if(program MATCHES "worker|model|doctor")
    target_link_libraries(${program} PRIVATE torch)
  endif()
  # MPI, NCCL and cuBLAS are slow to load, and not every program calls them.
  target_link_options(${program} PRIVATE LINKER:--as-needed)
endforeach()
add_custom_target(programs DEPENDS ${programs})

# The launcher that matches the MPI library, beside the programs: `gourmet train` uses it, and users can.
file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
file(CREATE_LINK ${MPIEXEC_EXECUTABLE} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/mpirun SYMBOLIC)
