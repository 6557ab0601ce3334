#pragma once

#include "data/corpus.h"
#include "tests/support/support.h"

namespace gourmet::testing {

/// English with de (600 pairs), fr (300) and no (100), and a zero-shot de-fr test set. Each language spells the same 24
/// words its own way, so a small model learns to translate in seconds.
void write_toy_text(const fs::path& folder, uint64_t seed = 1);

/// One split of a pair. Russian is in Cyrillic letters, and any further language is spelt as Norwegian is.
void write_toy_pair(const fs::path& folder, const std::string& a, const std::string& b, const std::string& split,
                    int lines, uint64_t seed = 1);

/// That text, prepared once for each test process.
const fs::path& toy_corpus_folder();
const Corpus& toy_corpus();

}  // namespace gourmet::testing
