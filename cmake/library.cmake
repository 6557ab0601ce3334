add_library(gourmet_options INTERFACE)
target_include_directories(gourmet_options INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(gourmet_options SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/generated)
target_compile_options(gourmet_options INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-missing-field-initializers;-Wno-subobject-linkage;$<$<BOOL:${GOURMET_WERROR}>:-Werror>>")

# gourmet_library(NAME DEPENDENCY...): the library gourmet_NAME, from every source and schema below the current folder.
# Sources under a cuda/ folder join it in CUDA builds only; programs/ and plugins/ stay out.
function(gourmet_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp *.cu)
  list(FILTER sources EXCLUDE REGEX "^(programs|plugins)/")
  if(NOT GOURMET_CUDA)
    list(FILTER sources EXCLUDE REGEX "(^|/)cuda/")
  endif()
  add_library(gourmet_${name} STATIC ${sources})
  list(FILTER sources INCLUDE REGEX "(^|/)cuda/")
  compile_apart(${sources})
  target_link_libraries(gourmet_${name} PUBLIC gourmet_options ${ARGN})

  file(GLOB schemas CONFIGURE_DEPENDS *.proto)
  if(schemas)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated)
    protobuf_generate(TARGET gourmet_${name} PROTOS ${schemas} IMPORT_DIRS ${PROJECT_SOURCE_DIR}
                      PROTOC_OUT_DIR ${PROJECT_BINARY_DIR}/generated OUT_VAR generated)
    target_sources(gourmet_${name} PRIVATE ${generated})
    set_source_files_properties(${generated} PROPERTIES COMPILE_OPTIONS "-O1;-w")
  endif()
endfunction()

# A library is compiled as one file, but for these: above all those that programs with no LibTorch or no MPI need.
function(compile_apart)
  set_source_files_properties(${ARGN} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
