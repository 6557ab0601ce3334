gourmet_library(coordinator gourmet_data cppzmq)
target_precompile_headers(gourmet_coordinator PRIVATE ${PROJECT_BINARY_DIR}/generated/coordinator/messages.pb.h)
# -O2 does not vectorise the check of the pool's tokens.
set_source_files_properties(examples.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS -O3)
