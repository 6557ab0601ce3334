gourmet_library(common spdlog::spdlog protobuf::libprotobuf yaml-cpp::yaml-cpp PkgConfig::xxHash Threads::Threads
                HighFive::HighFive HDF5::HDF5)
