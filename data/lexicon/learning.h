#pragma once

#include "data/corpus.h"
#include "data/lexicon/lexicon.h"

namespace gourmet {

/// The pairs of words that the aligner links in both directions, at least `fewest_links` times and in a tenth of the
/// source word's links. Common words come first.
std::vector<LexiconEntry> learn_lexicon(const Direction& pairs, const Vocabulary& vocabulary, int fewest_links);

}  // namespace gourmet
