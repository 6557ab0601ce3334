find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support})
target_link_libraries(test_support PUBLIC gourmet_data GTest::gmock)
target_compile_definitions(test_support PRIVATE GOURMET_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# One program per folder, linked to that folder's library.
foreach(folder common data evaluation coordinator models sharding languages launch)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources OR NOT TARGET gourmet_${folder})
    continue()
  endif()
  add_executable(${folder}_tests ${sources})
  set_target_properties(${folder}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_options(${folder}_tests PRIVATE -O0)
  target_link_libraries(${folder}_tests PRIVATE test_support gourmet_${folder} GTest::gmock_main)
  if(folder MATCHES "models|sharding|languages|launch")
    target_link_libraries(${folder}_tests PRIVATE torch)
  endif()
  gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300)
endforeach()
add_dependencies(launch_tests programs)
if(TARGET gourmet_arrow)
  add_dependencies(data_tests gourmet_arrow)
endif()

# Only clang links it. It leaves out the rest of the models, which take long to compile.
add_executable(fuzz EXCLUDE_FROM_ALL fuzz/fuzz.cpp ../models/formats/tensor_files.cpp ../models/formats/torch_file.cpp)
target_link_libraries(fuzz PRIVATE test_support gourmet_coordinator gourmet_evaluation nlohmann_json::nlohmann_json torch)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
set_target_properties(fuzz PROPERTIES UNITY_BUILD OFF)

foreach(name slurm hosts)
  add_test(NAME Cluster.${name}
           COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/cluster/${name}_test.sh ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  set_tests_properties(Cluster.${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 400)
endforeach()
