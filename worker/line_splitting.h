#pragma once

#include "data/vocabulary.h"

namespace gourmet {

/// Pieces. Prepare's default limit: models have seen nothing longer.
inline constexpr int kLongestPart = 256;

/// A line's tokens in the parts that are translated apart: whole up to `most` pieces, and else by sentence. A sentence
/// above kLongestPart and `most` is cut into about equal parts, between words where it has any.
std::vector<Tokens> split_line(const std::string& line, const Vocabulary& vocabulary, int most);

/// Adds the translation of the next part, after a space unless the text ends as a Chinese or Japanese sentence does.
void append_part(std::string& line, std::string_view part);

}  // namespace gourmet
