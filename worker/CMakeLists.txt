gourmet_library(worker gourmet_sharding gourmet_evaluation nlohmann_json::nlohmann_json ICU::uc absl::crc32c)
target_precompile_headers(gourmet_worker REUSE_FROM gourmet_sharding)
compile_apart(event_file.cpp metrics_file.cpp parent_model.cpp report.cpp run_setup.cpp)
