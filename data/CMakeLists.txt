gourmet_library(data gourmet_common ICU::uc ICU::data ZLIB::ZLIB TBB::tbb PkgConfig::SentencePiece)
