#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace gourmet {

namespace fs = std::filesystem;

std::string read_file(const fs::path& path);

enum class Readers { anyone, owner };

/// Readers, and whoever comes after a crash, find the old content or the new, never a part.
void write_file_atomically(const fs::path& path, std::string_view content, Readers readers = Readers::anyone);

/// The same for a folder, which `fill` gets empty under another name. Throws a UserError unless it is new or empty.
void write_folder_atomically(const fs::path& folder, const std::function<void(const fs::path&)>& fill);

/// Returns once the file or folder is on disk.
void sync_to_disk(const fs::path& path);

/// XXH3, as 16 hexadecimal digits.
std::string checksum(std::string_view bytes);
std::string file_checksum(const fs::path& path);

/// A file mapped read-only: the processes of a host share its pages.
class MappedFile {
 public:
  explicit MappedFile(const fs::path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return bytes_; }

 private:
  std::string_view bytes_;
};

/// An exclusive lock that the system releases when its process ends, however it ends.
class FileLock {
 public:
  /// Throws a UserError with `message_if_taken` when another process keeps it.
  FileLock(const fs::path& path, const std::string& message_if_taken);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  /// Whether another process has the lock.
  static bool taken(const fs::path& path);

 private:
  int descriptor_;
};

}  // namespace gourmet
