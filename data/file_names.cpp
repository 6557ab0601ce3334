#include "data/file_names.h"

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <vector>

namespace gourmet {
namespace {

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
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

/// Two or three small letters, then perhaps a script or region: de, ace, pt_BR, zh-Hans, es-419.
bool has_language_form(std::string_view code) {
  const std::string_view base = code.substr(0, code.find_first_of("-_"));
  return (base.size() == 2 || base.size() == 3) &&
         std::ranges::all_of(base, [](unsigned char c) { return std::islower(c) != 0; }) &&
         std::ranges::all_of(code, [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_'; });
}

bool is_file_type(std::string_view ending) {
  return is_among(ending, {"bak", "bib", "bin", "cfg", "csv", "doc", "err", "htm", "ids", "idx", "ini",
                           "jpg", "log", "md",  "old", "out", "pdf", "png", "pyc", "py",  "rst", "sgm",
                           "sha", "tar", "tgz", "tmp", "tmx", "tsv", "txt", "xml", "yml", "zip"});
}

bool remove_ending(std::string_view& name, std::string_view ending) {
  if (!name.ends_with(ending)) return false;
  name.remove_suffix(ending.size());
  return true;
}

}  // namespace

std::optional<TextFileName> parse_file_name(std::string_view name) {
  TextFileName parsed;
  for (const std::string_view ending : {".xz", ".bz2", ".zst"}) {
    if (remove_ending(name, ending)) parsed.unreadable_compression = ending;
  }
  remove_ending(name, ".gz");
  remove_ending(name, ".txt");
  const size_t dot = name.rfind('.');
  if (dot == std::string_view::npos) return std::nullopt;
  parsed.stem = name.substr(0, dot);
  parsed.language = name.substr(dot + 1);
  const bool about_the_data = is_among(words_of(parsed.stem).front(), {"readme", "license", "licence", "copying"});
  if (about_the_data || !has_language_form(parsed.language) || is_file_type(parsed.language)) return std::nullopt;
  return parsed;
}

bool needs_partner(const TextFileName& name) {
  const std::vector<std::string> words = words_of(name.stem);
  if (std::ranges::find(words, name.language) != words.end()) return true;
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
