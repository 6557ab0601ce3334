#include "common/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "common/errors.h"
#include "common/stopwatch.h"

namespace gourmet {
namespace {

[[noreturn]] void fail(std::string_view action, const fs::path& path) {
  throw UserError("cannot {} {}: {}", action, path, std::strerror(errno));
}

class Descriptor {
 public:
  Descriptor(const fs::path& path, int flags, mode_t mode = 0666)
      : number_(open(path.c_str(), flags | O_CLOEXEC, mode)) {
    if (number_ < 0) fail((flags & O_CREAT) != 0 ? "write" : "read", path);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

template <class Consumer>
void read_in_chunks(const fs::path& path, const Consumer& consume) {
  const Descriptor file(path, O_RDONLY);
  std::vector<char> chunk(1 << 18);
  while (const ssize_t count = read(file.get(), chunk.data(), chunk.size())) {
    if (count < 0) fail("read", path);
    consume(std::string_view(chunk.data(), count));
  }
}

std::string hexadecimal(uint64_t value) { return fmt::format("{:016x}", value); }

struct flock whole_file_lock() { return {.l_type = F_WRLCK, .l_whence = SEEK_SET}; }

}  // namespace

std::string read_file(const fs::path& path) {
  std::string content;
  read_in_chunks(path, [&](std::string_view chunk) { content += chunk; });
  return content;
}

void write_file_atomically(const fs::path& path, std::string_view content, Readers readers) {
  const fs::path temporary = fmt::format("{}.{}.tmp", path, getpid());
  const Descriptor file(temporary, O_WRONLY | O_CREAT | O_TRUNC, readers == Readers::owner ? 0600 : 0666);
  while (!content.empty()) {
    const ssize_t count = write(file.get(), content.data(), content.size());
    if (count < 0) fail("write", path);
    content.remove_prefix(count);
  }
  if (fsync(file.get()) != 0) fail("write", path);
  fs::rename(temporary, path);
}

void write_folder_atomically(const fs::path& folder, const std::function<void(const fs::path&)>& fill) {
  fs::path path = fs::weakly_canonical(fs::absolute(folder));
  if (!path.has_filename()) path = path.parent_path();
  if (fs::exists(path) && !(fs::is_directory(path) && fs::is_empty(path))) {
    throw UserError("{} exists; remove it, or give a new or empty folder", folder);
  }
  const fs::path draft = path.parent_path() / fmt::format(".{}.{}.partial", path.filename(), getpid());
  fs::create_directories(draft);
  try {
    fill(draft);
    for (const fs::path& entry : fs::recursive_directory_iterator(draft)) sync_to_disk(entry);
    fs::rename(draft, path);
  } catch (const std::exception&) {
    fs::remove_all(draft);
    throw;
  }
}

void sync_to_disk(const fs::path& path) {
  // EINVAL: this file system has nothing to flush for a folder.
  if (fsync(Descriptor(path, O_RDONLY).get()) != 0 && errno != EINVAL) fail("write", path);
}

std::string checksum(std::string_view bytes) { return hexadecimal(XXH3_64bits(bytes.data(), bytes.size())); }

std::string file_checksum(const fs::path& path) {
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(), XXH3_freeState);
  XXH3_64bits_reset(state.get());
  read_in_chunks(path, [&](std::string_view chunk) { XXH3_64bits_update(state.get(), chunk.data(), chunk.size()); });
  return hexadecimal(XXH3_64bits_digest(state.get()));
}

MappedFile::MappedFile(const fs::path& path) {
  const Descriptor file(path, O_RDONLY);
  const size_t size = fs::file_size(path);
  void* address = mmap(nullptr, size, PROT_READ, MAP_SHARED, file.get(), 0);
  if (address == MAP_FAILED) fail("map", path);
  bytes_ = {static_cast<const char*>(address), size};
}

MappedFile::~MappedFile() { munmap(const_cast<char*>(bytes_.data()), bytes_.size()); }

FileLock::FileLock(const fs::path& path, const std::string& message_if_taken) {
  Descriptor file(path, O_RDWR | O_CREAT);
  auto lock = whole_file_lock();
  // Ranks outlive a killed launcher by a moment, and a job that restarts at once must not take them for a rival.
  for (const Stopwatch waiting; taken(path) && waiting.seconds() < 3;) usleep(50'000);
  // Other failures mean a file system mounted without locks, as Lustre can be: the run must still start there.
  if (fcntl(file.get(), F_OFD_SETLK, &lock) != 0 && (errno == EAGAIN || errno == EACCES)) {
    throw UserError("{}", message_if_taken);
  }
  descriptor_ = file.release();
}

FileLock::~FileLock() { close(descriptor_); }

bool FileLock::taken(const fs::path& path) {
  if (!fs::exists(path)) return false;
  auto lock = whole_file_lock();
  return fcntl(Descriptor(path, O_RDONLY).get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

}  // namespace gourmet
