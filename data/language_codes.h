#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace gourmet {

/// Two or three small letters, then perhaps anything after `-` or `_`: de, ace, pt_BR, zh-Hans, es-419.
bool has_language_form(std::string_view code);

/// "pt" of pt_BR.
std::string_view base_language(std::string_view code);

/// In English. An unknown code is its own name.
std::string language_name(const std::string& code);

/// Whether ICU has a name for it. Many small languages are missing there.
bool is_known_language(std::string_view code);

/// The code that a column's title or an XML attribute stands for: de for "DE" and "German", en-US for "EN-us". Nothing
/// for titles such as "url".
std::optional<std::string> language_labelled(std::string_view label);

/// The last two codes that a path has side by side: "de-en/train.tsv", "news.zh-Hans-en.csv", "de_en.tsv".
std::optional<std::array<std::string, 2>> pair_named_in(std::string_view path);

}  // namespace gourmet
