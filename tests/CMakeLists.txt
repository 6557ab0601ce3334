find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support})
target_link_libraries(test_support PUBLIC gourmet_data GTest::gmock_main)
target_compile_definitions(test_support PRIVATE GOURMET_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                GOURMET_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")

# One program per folder, linked to that folder's library.
foreach(folder common data evaluation coordinator models sharding launch)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources OR NOT TARGET gourmet_${folder})
    continue()
  endif()
  add_executable(${folder}_tests ${sources})
  set_target_properties(${folder}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_options(${folder}_tests PRIVATE -O0)
  target_link_libraries(${folder}_tests PRIVATE test_support gourmet_${folder})
  gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300)
endforeach()
add_dependencies(launch_tests programs)
