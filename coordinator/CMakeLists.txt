gourmet_library(coordinator gourmet_data cppzmq)
target_precompile_headers(gourmet_coordinator PRIVATE ${PROJECT_BINARY_DIR}/generated/coordinator/messages.pb.h)
