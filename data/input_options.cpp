#include "data/input_options.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "common/errors.h"
#include "data/formats/transcoder.h"
#include "data/language_codes.h"

namespace gourmet {

void InputOptions::check() const {
  const Transcoder knows_the_encoding("", encoding);
  for (const auto& [label, code] : renames) {
    if (!has_language_form(code)) {
      throw UserError("--rename {}={}: that is no language code; write one such as de or pt_BR", label, code);
    }
  }
  if (!columns.empty() && std::ranges::count_if(columns, has_language_form) < 2) {
    throw UserError("--columns needs two language codes at least, as in --columns de,en or --columns skip,de,en");
  }
}

std::string InputOptions::renamed(const std::string& label) const {
  const auto found = renames.find(label);
  return found != renames.end() ? found->second : label;
}

bool InputOptions::wants(const std::string& first, const std::string& second) const {
  return pairs.empty() || std::ranges::any_of(pairs, [&](const std::string& wanted) {
           return wanted == first || wanted == second || wanted == first + ':' + second ||
                  wanted == second + ':' + first;
         });
}

std::string InputOptions::digest() const {
  return checksum(fmt::format("{} {} {} {}", encoding, columns, pairs, renames));
}

}  // namespace gourmet
