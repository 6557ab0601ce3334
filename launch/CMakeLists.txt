gourmet_library(launch gourmet_worker CLI11::CLI11 ICU::i18n)
# CLI11's code is compiled once, in cli11.cpp, and not in every sub-command.
target_compile_definitions(gourmet_launch PUBLIC CLI11_COMPILE PRIVATE GOURMET_VERSION="${PROJECT_VERSION}")
# Quick to compile. Not -O0: its copies of templates such as std::string would stand in for every library's.
target_compile_options(gourmet_launch PRIVATE -O1)
target_precompile_headers(gourmet_launch PRIVATE commands/commands.h ${PROJECT_SOURCE_DIR}/models/compute.h
                          <nlohmann/json.hpp>)

# Two objects, since only some programs link LibTorch.
file(GLOB_RECURSE sources *.cpp)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP light)
file(GLOB sources aid_arguments.cpp language_space.cpp model_arguments.cpp page/dendrogram.cpp demo/*.cpp)
foreach(command average demo embeddings evaluate export import languages rescore translate)
  list(APPEND sources commands/${command}.cpp)
endforeach()
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP with_models)
set_target_properties(gourmet_launch PROPERTIES UNITY_BUILD_MODE GROUP)
compile_apart(cli11.cpp)

set(programs gourmet gourmet-coordinator gourmet-worker gourmet-model gourmet-doctor gourmet-prepare
             gourmet-backtranslate)
foreach(program ${programs})
  add_executable(${program} programs/${program}.cpp)
  target_link_libraries(${program} PRIVATE gourmet_launch)
  if(program MATCHES "worker|model|doctor|backtranslate")
    target_link_libraries(${program} PRIVATE torch)
  endif()
  # MPI, NCCL and cuBLAS are slow to load, and not every program calls them.
  target_link_options(${program} PRIVATE LINKER:--as-needed)
endforeach()
add_library(gourmet_loopback MODULE plugins/loopback.cpp)
# It runs inside mpirun.
set_target_properties(gourmet_loopback PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib COMPILE_OPTIONS ""
                      LINK_OPTIONS "")
add_custom_target(programs DEPENDS ${programs} gourmet_loopback $<TARGET_NAME_IF_EXISTS:gourmet_arrow>)

# The launcher that matches the MPI library, beside the programs: `gourmet train` uses it, and users can.
file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
file(CREATE_LINK ${MPIEXEC_EXECUTABLE} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/mpirun SYMBOLIC)

install(TARGETS ${programs})
install(TARGETS gourmet_loopback DESTINATION lib)
install(DIRECTORY recipes DESTINATION share/gourmet)
install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME gourmet)
# A prefix that has an mpirun of its own keeps it.
install(CODE "set(link \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/bin/mpirun\")
              if(NOT EXISTS \"\${link}\")
                file(CREATE_LINK \"${MPIEXEC_EXECUTABLE}\" \"\${link}\" SYMBOLIC)
              endif()")
