#pragma once

#include <filesystem>
#include <functional>
#include <highfive/H5File.hpp>

namespace gourmet {

enum class Hdf5Mode { read, create, append };

/// Opens an HDF5 file, calls `use` and closes it. All HDF5 calls go through here, because the library is not
/// thread-safe in most builds and its file locking fails on Lustre, NFS and DVS. Failures become a UserError that names
/// the file.
void with_hdf5(const std::filesystem::path& path, Hdf5Mode mode, const std::function<void(HighFive::File&)>& use);

}  // namespace gourmet
