#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace gourmet {

/// Sets `clean` to the text as Gourmet keeps it: NFC, with no byte-order mark, and with each run of control characters
/// and separators as one space, or none at the ends. Bytes that are not UTF-8 become U+FFFD.
void clean_text(std::string_view text, std::string& clean);
std::string clean_text(std::string_view text);

bool is_utf8(std::string_view text);

/// Whether cleaning would leave nothing.
bool is_blank_text(std::string_view text);

template <class Visitor>
void for_each_word(std::string_view clean, const Visitor& visit) {
  for (size_t begin = 0; begin < clean.size();) {
    const size_t end = std::min(clean.find(' ', begin), clean.size());
    visit(clean.substr(begin, end - begin));
    begin = end + 1;
  }
}

/// Moves `position` past one character and returns it, or a negative number for bytes that are not UTF-8.
int next_character(std::string_view text, size_t& position);

}  // namespace gourmet
