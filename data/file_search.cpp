#include "data/file_search.h"

#include <algorithm>

#include "data/language_codes.h"

namespace gourmet {
namespace {

/// Such as sizes.tsv or dataset_infos.json.
bool is_likely_about_the_data(const FoundFile& file) {
  const Format format = file.name.format;
  return (format == Format::tsv || format == Format::csv || format == Format::json_lines) && !file.certainly_text &&
         !pair_named_in(file.name.stem);
}

}  // namespace

std::vector<FoundFile> FileSearch::find(const fs::path& input, bool monolingual) const {
  if (!fs::exists(input)) throw UserError("{} does not exist; check the path", input);
  std::vector<FoundFile> files;
  if (fs::is_directory(input)) {
    files = search(input, input, monolingual);
  } else if (std::optional<FoundFile> file = describe(input, input, {})) {
    files.push_back(*std::move(file));
    files[0].certainly_text = true;
  } else {
    throw UserError("cannot tell the language of {}; {}", input, kNamingRule);
  }
  std::vector<FoundFile> opened;
  for (const FoundFile& file : files) {
    std::ranges::move(file.is_archive() ? open(file, monolingual) : std::vector{file}, std::back_inserter(opened));
  }
  if (opened.empty())
    throw UserError("found no {} text in {}; {}", monolingual ? "monolingual" : "parallel", input, kNamingRule);
  return opened;
}

std::optional<FoundFile> FileSearch::describe(const fs::path& path, const fs::path& shown,
                                              const fs::path& subfolder) const {
  std::optional<FileName> name = parse_file_name(path.filename().native());
  if (!name) return std::nullopt;
  if (!fs::is_regular_file(path)) {
    throw UserError("{} is a pipe or a broken link; text is read more than once, so save it as a file", shown);
  }
  const std::optional<Split> split = split_named_in((subfolder / name->stem).native());
  const bool certain = name->format == Format::lines ? needs_partner(*name) : split_named_in(name->stem).has_value();
  name->language = options_.renamed(name->language);
  return FoundFile{{path, shown, options_.encoding},
                   *name,
                   fs::canonical(fs::absolute(path).parent_path()) / name->stem,
                   split.value_or(Split::train),
                   certain};
}

std::vector<FoundFile> FileSearch::search(const fs::path& folder, const fs::path& shown, bool monolingual) const {
  std::vector<FoundFile> files;
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink), end;
       entry != end; ++entry) {
    const fs::path inside = entry->path().lexically_relative(folder);
    if (inside.filename().native().starts_with('.') || (!monolingual && is_monolingual(*entry))) {
      entry.disable_recursion_pending();
    } else if (entry->is_directory()) {
      continue;
    } else if (std::optional<FoundFile> file = describe(*entry, shown / inside, inside.parent_path())) {
      files.push_back(*std::move(file));
    } else if (split_named_in(inside.filename().native())) {
      skipped_.insert(shown / inside);
    }
  }
  keep_likeliest(files, monolingual);
  return files;
}

bool FileSearch::is_monolingual(const fs::path& path) const {
  std::error_code differs;
  return std::ranges::any_of(options_.monolingual,
                             [&](const fs::path& named) { return fs::equivalent(named, path, differs); });
}

void FileSearch::keep_likeliest(std::vector<FoundFile>& files, bool monolingual) const {
  std::map<fs::path, int> group_sizes;
  std::set<fs::path> has_known_language;
  for (const FoundFile& file : files) {
    ++group_sizes[file.group];
    if (file.name.is_bare && is_known_language(file.name.language)) has_known_language.insert(file.group);
  }
  const bool several = files.size() > 1;
  const auto skip_if = [&](const auto& unwanted) {
    std::erase_if(files, [&](const FoundFile& file) {
      if (!unwanted(file)) return false;
      if (!is_likely_about_the_data(file)) skipped_.insert(file.text.name);
      return true;
    });
  };
  skip_if([&](const FoundFile& file) {
    if (file.name.is_bare && !has_known_language.contains(file.group)) return true;
    return file.name.format == Format::lines && !file.certainly_text && !monolingual && several &&
           group_sizes[file.group] == 1;
  });
  if (files.empty()) return;
  const int lowest = std::ranges::min(files, {}, &FoundFile::rank).rank();
  skip_if([&](const FoundFile& file) { return file.rank() > lowest; });
  std::ranges::sort(files, {}, [](const FoundFile& file) { return file.text.name; });
}

std::vector<FoundFile> FileSearch::open(const FoundFile& archive, bool monolingual) const {
  std::vector<FoundFile> files =
      search(copies_.unpacked(archive.text, archive.name.format), archive.text.name, monolingual);
  if (!files.empty() && files[0].is_archive()) {
    throw UserError("{} holds other archives; unpack it, and give those", archive.text.name);
  }
  const fs::path beside = archive.group.parent_path();
  for (FoundFile& file : files) {
    // train.de.zip is a partner of train.en.zip.
    const fs::path inside = fs::path(file.text.name).lexically_relative(archive.text.name).parent_path();
    file.group = (files.size() == 1 ? beside : beside / archive.text.path.filename() / inside) / file.name.stem;
    file.certainly_text |= files.size() == 1;
    if (!split_named_in((inside / file.name.stem).native())) file.split = archive.split;
  }
  return files;
}

}  // namespace gourmet
