gourmet_library(data gourmet_common ICU::uc ICU::i18n ICU::data ZLIB::ZLIB LibArchive::LibArchive simdjson::simdjson EXPAT::EXPAT
                TBB::tbb PkgConfig::SentencePiece absl::flat_hash_map absl::flat_hash_set ${CMAKE_DL_LIBS})

if(Parquet_FOUND)
  add_library(gourmet_arrow MODULE plugins/arrow.cpp)
  target_link_libraries(gourmet_arrow PRIVATE gourmet_options Parquet::parquet_shared)
  set_target_properties(gourmet_arrow PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  install(TARGETS gourmet_arrow DESTINATION lib)
endif()

# -O2 leaves its inner loops scalar.
compile_apart(aligner.cpp)
set_source_files_properties(aligner.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fopenmp-simd;-fno-trapping-math")
