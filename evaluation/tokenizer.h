#pragma once

#include <array>
#include <string_view>
#include <utility>

#include "evaluation/text.h"

namespace gourmet {

/// How BLEU cuts a line into words.
enum class Tokenizer { standard, chinese, international, characters, none };

/// sacreBLEU's names.
inline constexpr std::array<std::pair<std::string_view, Tokenizer>, 5> kTokenizerNames{{
    {"13a", Tokenizer::standard},
    {"zh", Tokenizer::chinese},
    {"intl", Tokenizer::international},
    {"char", Tokenizer::characters},
    {"none", Tokenizer::none},
}};

std::string_view name_of(Tokenizer tokenizer);

/// For an ISO 639 code, with or without a script or region: `chinese` for Chinese; `characters` for the other
/// languages written without spaces, Japanese included (sacreBLEU would use MeCab); otherwise `standard`.
Tokenizer tokenizer_for(std::string_view language_code);

namespace evaluation {

/// The line, with white space between its tokens.
Text tokenize(std::string_view line, Tokenizer tokenizer);

}  // namespace evaluation
}  // namespace gourmet
