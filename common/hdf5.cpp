#include "common/hdf5.h"

#include <highfive/H5Utility.hpp>
#include <mutex>

#include "common/errors.h"

namespace gourmet {
namespace {

struct NoFileLocking {
  static void apply(hid_t properties) { H5Pset_file_locking(properties, false, true); }
};

/// With a buffer, a full disk shows only as a dataset closes, where the error is lost.
struct NoWriteBuffer {
  static void apply(hid_t properties) { H5Pset_sieve_buf_size(properties, 0); }
};

/// So that the same content gives the same bytes.
struct NoTimes {
  static void apply(hid_t properties) { H5Pset_obj_track_times(properties, false); }
};

}  // namespace

void with_hdf5(const std::filesystem::path& path, Hdf5Mode mode, const std::function<void(HighFive::File&)>& use) {
  using HighFive::File;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  // After a failed write, HDF5's own clean-up at exit crashes, and HighFive logs each object that will not close.
  H5dont_atexit();
  HighFive::register_logging_callback([](auto&&...) {});
  const HighFive::SilenceHDF5 no_stack_traces;
  try {
    HighFive::FileAccessProps access;
    access.add(NoFileLocking{});
    if (mode != Hdf5Mode::read) access.add(NoWriteBuffer{});
    HighFive::FileCreateProps creation;
    creation.add(NoTimes{});
    File file(path.string(),
              mode == Hdf5Mode::read     ? File::ReadOnly
              : mode == Hdf5Mode::create ? File::Truncate
                                         : File::ReadWrite,
              creation, access);
    use(file);
    // A failure on closing would go unreported.
    if (mode != Hdf5Mode::read) file.flush();
  } catch (const HighFive::Exception& error) {
    if (mode == Hdf5Mode::read) throw UserError("cannot read {}: {}", path, error.what());
    throw UserError("cannot write {}: {}; is the disk full?", path, error.what());
  }
}

}  // namespace gourmet
