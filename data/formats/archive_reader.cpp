#include "data/formats/archive_reader.h"

#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>

#include <cstring>

#include "common/errors.h"

namespace gourmet {

ArchiveReader::ArchiveReader(const fs::path& path, std::string name, Content content, ReadObserver observer)
    : name_(std::move(name)),
      observer_(std::move(observer)),
      file_(gzopen(path.c_str(), "rbe"), gzclose),
      buffer_(1 << 17, '\0'),
      archive_(archive_read_new(), archive_read_free) {
  if (!file_) throw UserError("cannot read {}: {}", name_, std::strerror(errno));
  archive* reader = archive_.get();
  if (content == Content::zip) {
    archive_read_support_format_zip_seekable(reader);
    if (archive_read_open_filename(reader, path.c_str(), buffer_.size()) != ARCHIVE_OK) refuse();
    return;
  }
  gzbuffer(file_.get(), buffer_.size() / 2);
  archive_read_support_filter_xz(reader);
  archive_read_support_filter_bzip2(reader);
  archive_read_support_filter_zstd(reader);
  archive_read_support_format_empty(reader);
  content == Content::tar ? archive_read_support_format_tar(reader) : archive_read_support_format_raw(reader);
  const auto read = [](archive*, void* self, const void** block) {
    *block = static_cast<ArchiveReader*>(self)->buffer_.data();
    return static_cast<ArchiveReader*>(self)->read_through_zlib();
  };
  if (archive_read_open(reader, this, nullptr, read, nullptr) != ARCHIVE_OK) refuse();
}

ssize_t ArchiveReader::read_through_zlib() {
  const int count = gzread(file_.get(), buffer_.data(), buffer_.size());
  // A truncated file is not a failed read: it shows only here.
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status != Z_OK) {
    archive_set_error(archive_.get(), EIO, "%s", status == Z_ERRNO ? std::strerror(errno) : "gzip's check fails");
    return -1;
  }
  const int64_t offset = gzoffset(file_.get());
  if (observer_) observer_(offset - bytes_from_disk_);
  bytes_from_disk_ = offset;
  return count;
}

std::optional<fs::path> ArchiveReader::next_file() {
  for (archive_entry* entry = nullptr;;) {
    const int status = archive_read_next_header(archive_.get(), &entry);
    if (status == ARCHIVE_EOF) break;
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) refuse();
    if (archive_entry_filetype(entry) != AE_IFREG) continue;
    const char* path = archive_entry_pathname(entry);
    if (path == nullptr) throw UserError("{} holds a file whose name cannot be read; unpack it first", name_);
    return path;
  }
  // gzip's checksum comes after the end of a tar file.
  while (gzdirect(file_.get()) == 0 && gzeof(file_.get()) == 0) {
    if (read_through_zlib() < 0) refuse();
  }
  return std::nullopt;
}

std::string_view ArchiveReader::next_block() {
  const void* block = nullptr;
  for (size_t size = 0;;) {
    int64_t offset = 0;
    const int status = archive_read_data_block(archive_.get(), &block, &size, &offset);
    if (status == ARCHIVE_EOF) return {};
    if (status != ARCHIVE_OK) refuse();
    if (size > 0) return {static_cast<const char*>(block), size};
  }
}

void ArchiveReader::refuse() const {
  const char* cause = archive_error_string(archive_.get());
  throw UserError("{} is truncated or damaged ({}); copy or download it again", name_,
                  cause != nullptr ? cause : "it ends early");
}

}  // namespace gourmet
