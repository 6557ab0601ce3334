#include "data/file_names.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <vector>

#include "data/language_codes.h"

namespace gourmet {
namespace {

constexpr std::array<std::pair<std::string_view, Format>, 10> kEndings{{{".tsv", Format::tsv},
                                                                        {".csv", Format::csv},
                                                                        {".jsonl", Format::json_lines},
                                                                        {".ndjson", Format::json_lines},
                                                                        {".json", Format::json_lines},
                                                                        {".parquet", Format::parquet},
                                                                        {".tmx", Format::tmx},
                                                                        {".tar", Format::tar},
                                                                        {".tgz", Format::tar},
                                                                        {".zip", Format::zip}}};

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::contains(words, word);
}

/// The runs of ASCII letters, in lower case.
std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words(1);
  for (const unsigned char c : text) {
    if (std::isalpha(c) != 0) {
      words.back() += static_cast<char>(std::tolower(c));
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  return words;
}

bool is_file_type(std::string_view ending) {
  return is_among(ending, {"bak", "bib", "bin", "cfg", "doc", "err", "htm", "ids", "idx", "ini", "jpg", "log", "md",
                           "old", "out", "pdf", "png", "pyc", "py",  "rst", "sgm", "sha", "tmp", "txt", "xml", "yml"});
}

bool remove_ending(std::string_view& name, std::string_view ending) {
  if (!absl::EndsWithIgnoreCase(name, ending)) return false;
  name.remove_suffix(ending.size());
  return true;
}

}  // namespace

std::optional<FileName> parse_file_name(std::string_view name) {
  if (is_among(words_of(name).front(), {"readme", "license", "licence", "copying"})) return std::nullopt;
  for (const std::string_view ending : {".gz", ".xz", ".bz2", ".zst"}) remove_ending(name, ending);
  for (const auto& [ending, format] : kEndings) {
    if (remove_ending(name, ending)) return FileName{format, std::string(name)};
  }
  const bool is_txt = remove_ending(name, ".txt");
  const size_t dot = name.rfind('.');
  const std::string first(name.substr(0, dot));
  const std::string last(dot == std::string_view::npos ? "" : name.substr(dot + 1));
  const bool ends_with_split = words_of(last).size() == 1 && split_named_in(last);
  if ((last.empty() ? is_txt : ends_with_split) && language_labelled(first) == first) {
    return FileName{.stem = last, .language = first, .is_bare = true};
  }
  if (!has_language_form(last) || is_file_type(last)) return std::nullopt;
  return FileName{.stem = first, .language = last};
}

bool needs_partner(const FileName& name) {
  if (name.is_bare) return false;
  const std::vector<std::string> words = words_of(name.stem);
  if (std::ranges::contains(words, name.language)) return true;
  // Serbo-Croatian and Polish share their codes with scripts.
  if (is_among(name.language, {"sh", "pl"})) return false;
  return name.language.size() != 3 || split_named_in(name.stem).has_value();
}

std::optional<Split> split_named_in(std::string_view path) {
  std::optional<Split> split;
  for (const std::string& word : words_of(path)) {
    if (is_among(word, {"train", "training"})) split = Split::train;
    if (is_among(word, {"dev", "devel", "development", "val", "valid", "validation", "newsdev"})) split = Split::dev;
    if (is_among(word, {"test", "testing", "tst", "devtest", "newstest"})) split = Split::test;
  }
  return split;
}

}  // namespace gourmet
