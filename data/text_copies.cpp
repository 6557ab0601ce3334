#include "data/text_copies.h"

#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "common/progress.h"

namespace gourmet {
namespace {

void unpack(const TextFile& archive, Format format, const fs::path& folder) {
  using Content = ArchiveReader::Content;
  Progress progress("unpacking", static_cast<int64_t>(fs::file_size(archive.path)));
  ArchiveReader reader(archive.path, archive.name, format == Format::zip ? Content::zip : Content::tar,
                       [&, done = int64_t{0}](int64_t bytes) mutable { progress.update(done += bytes); });
  while (const std::optional<fs::path> member = reader.next_file()) {
    const fs::path inside = member->lexically_normal().relative_path();
    // That also keeps out `..`, and what macOS adds.
    const bool hidden =
        std::ranges::any_of(inside, [](const fs::path& part) { return part.native().starts_with('.'); });
    if (hidden || !parse_file_name(inside.filename().native())) continue;
    fs::create_directories((folder / inside).parent_path());
    std::ofstream file(folder / inside);
    for (std::string_view block; file && !(block = reader.next_block()).empty();) file << block;
    if (!file.flush()) throw UserError("cannot write {}: {}", folder / inside, std::strerror(errno));
  }
}

}  // namespace

fs::path TextCopies::made_once(const TextFile& source, const std::function<void(const fs::path&)>& make) const {
  fs::path copy = folder_ / checksum(source.name + file_checksum(source.path) + options_.digest());
  if (fs::exists(copy)) return copy;
  if (!may_write_)
    throw NoLanguages("this rank finds no copy of {}; put it and --out where all ranks see them", source.name);
  write_folder_atomically(copy, make);
  return copy;
}

fs::path TextCopies::unpacked(const TextFile& archive, Format format) const {
  return made_once(archive, [&](const fs::path& folder) { unpack(archive, format, folder); });
}

fs::path TextCopies::converted(const TextFile& table, Format format, Warnings& warnings) const {
  constexpr const char* kWarningsFile = ".warnings";
  static const std::map<Format, decltype(&read_tsv)> readers{{Format::tsv, read_tsv},
                                                             {Format::csv, read_csv},
                                                             {Format::json_lines, read_json_lines},
                                                             {Format::parquet, read_parquet},
                                                             {Format::tmx, read_tmx}};
  fs::path copy = made_once(table, [&](const fs::path& folder) {
    PairWriter writer(folder, options_);
    write_file_atomically(folder / kWarningsFile,
                          fmt::to_string(fmt::join(readers.at(format)(table, options_, writer), "\n")));
  });
  warnings = absl::StrSplit(read_file(copy / kWarningsFile), '\n', absl::SkipEmpty());
  return copy;
}

}  // namespace gourmet
