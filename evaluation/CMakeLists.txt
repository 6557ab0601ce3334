gourmet_library(evaluation gourmet_common ICU::uc TBB::tbb)
target_compile_definitions(gourmet_evaluation PRIVATE GOURMET_VERSION="${PROJECT_VERSION}")
