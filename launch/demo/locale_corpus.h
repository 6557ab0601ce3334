#pragma once

#include <filesystem>

namespace gourmet {

/// Writes a generated corpus in the OPUS-100 layout (plain text files): English with ar, de, fr, nl, ru and zh, and
/// test sets for the 15 pairs among those six. Its lines are lists of numbers, dates, amounts and places from ICU's
/// locale data. Each item is used once in all, so no zero-shot pair can be learned by joining two pairs on their
/// English side. The same release of ICU always gives the same files.
void write_locale_corpus(const std::filesystem::path& folder);

}  // namespace gourmet
