#include "data/language_codes.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <unicode/locid.h>

#include <algorithm>
#include <map>
#include <regex>

namespace gourmet {
namespace {

std::optional<std::string> language_called(const std::string& name) {
  static const std::map<std::string, std::string> codes = [] {
    std::map<std::string, std::string> by_name;
    for (const char* const* code = icu::Locale::getISOLanguages(); *code != nullptr; ++code) {
      by_name.emplace(absl::AsciiStrToLower(language_name(*code)), *code);
    }
    return by_name;
  }();
  const auto found = codes.find(name);
  return found != codes.end() ? std::optional(found->second) : std::nullopt;
}

/// A language, then perhaps a script and a region, put in their usual case.
std::optional<std::string> standard_code(std::string_view label) {
  static const std::regex form("([a-z]{2,3}|[A-Z]{2,3})([-_][A-Za-z]{4})?([-_](?:[A-Za-z]{2}|[0-9]{3}))?");
  constexpr size_t kLongest = 12;
  constexpr std::array<std::string_view, 21> kOtherWords{"src", "tgt", "trg", "url", "key", "idx", "ids",
                                                         "num", "row", "ref", "uid", "doc", "seg", "dev",
                                                         "val", "tst", "all", "log", "out", "raw", "tag"};
  std::match_results<std::string_view::const_iterator> parts;
  if (label.size() > kLongest || !std::regex_match(label.begin(), label.end(), parts, form)) return std::nullopt;
  const std::string base = absl::AsciiStrToLower(parts.str(1));
  if (std::ranges::contains(kOtherWords, base)) return std::nullopt;
  std::string script = absl::AsciiStrToLower(parts.str(2));
  if (!script.empty()) script[1] = absl::ascii_toupper(script[1]);
  return base + script + absl::AsciiStrToUpper(parts.str(3));
}

}  // namespace

std::string_view base_language(std::string_view code) { return code.substr(0, code.find_first_of("-_")); }

bool has_language_form(std::string_view code) {
  const std::string_view base = base_language(code);
  return (base.size() == 2 || base.size() == 3) && std::ranges::all_of(base, absl::ascii_islower) &&
         std::ranges::all_of(code, [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_'; });
}

std::string language_name(const std::string& code) {
  icu::UnicodeString name;
  std::string text;
  return icu::Locale(code.c_str()).getDisplayLanguage(icu::Locale::getEnglish(), name).toUTF8String(text);
}

bool is_known_language(std::string_view code) {
  const std::string base(base_language(code));
  return language_name(base) != base;
}

std::optional<std::string> language_labelled(std::string_view label) {
  label = absl::StripAsciiWhitespace(label);
  if (auto code = standard_code(label)) return code;
  return label.size() > 3 ? language_called(absl::AsciiStrToLower(label)) : std::nullopt;
}

std::optional<std::array<std::string, 2>> pair_named_in(std::string_view path) {
  std::optional<std::array<std::string, 2>> pair;
  const auto is_code = [](std::string_view text) { return standard_code(text) == text; };
  for (const std::string_view word : absl::StrSplit(path, absl::ByAnyChar("./ "))) {
    for (size_t at = 2; at < word.size(); ++at) {
      const std::string_view first = word.substr(0, at);
      const std::string_view second = word.substr(at + 1);
      if ((word[at] == '-' || word[at] == '_') && is_code(first) && is_code(second) && first != second &&
          (is_known_language(first) || is_known_language(second))) {
        pair = {std::string(first), std::string(second)};
      }
    }
  }
  return pair;
}

}  // namespace gourmet
