#pragma once

#include <random>
#include <string>
#include <vector>

#include "data/corpus.h"
#include "data/prepare.h"
#include "tests/support/support.h"

namespace gourmet::testing {

using Lines = std::vector<std::string>;

/// Clean sentences of made-up words: in Cyrillic letters for "ru", Greek for "el" and Latin otherwise.
Lines made_up_sentences(const std::string& language, int count, unsigned seed = 0);

/// Valid UTF-8 with all that cleaning and SentencePiece must take care over.
std::string awkward_text(std::mt19937& random);

std::string joined(const Lines& lines, std::string_view ending = "\n");
std::string gzipped(std::string_view content);

/// Writes STEM.FIRST and STEM.SECOND.
void write_pair(const Scratch& scratch, const std::string& stem, const std::string& first, const std::string& second,
                int count, unsigned seed = 0);

/// From the folder "text" to the folder "corpus", with a small vocabulary.
PrepareOptions small_options(const Scratch& scratch);

/// The decoded source sentences of a direction.
Lines sources(const Corpus& corpus, Split split, const std::string& source, const std::string& target);

}  // namespace gourmet::testing
