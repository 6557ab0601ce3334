#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

/// Words as a lexicon matches them: runs of letters and digits. Any other character is a word by itself, and so is each
/// of a script that has no spaces.
namespace gourmet {

/// In bytes.
struct TextSpan {
  size_t begin;
  size_t end;

  std::string_view of(std::string_view text) const { return text.substr(begin, end - begin); }
};

struct TextWord : TextSpan {
  /// Without case.
  std::string folded;
};

std::vector<TextWord> split_words(std::string_view text);

/// Whether its first character would lengthen a word that it follows with no space. Bytes that are no character would.
bool lengthens_word(std::string_view text);

/// Whether a letter after it would do that.
bool ends_in_word(std::string_view text);

/// Whether its first character is of a script with no spaces.
bool starts_unspaced(std::string_view text);

bool has_letters_or_digits(std::string_view text);

/// With a capital first letter.
std::string capitalized(std::string_view text);

/// For two spellings of the same words: whether `text` has each capital that `phrase` has. So "us" stands for "US" as
/// well, but "US" not for "us".
bool has_capitals_of(std::string_view phrase, std::string_view text);

/// The first place that has the phrase as whole words, and its capitals. `words` are those of `text`.
std::optional<TextSpan> find_phrase(std::string_view phrase, std::string_view text, std::span<const TextWord> words);

}  // namespace gourmet
