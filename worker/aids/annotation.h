#pragma once

#include "common/random.h"
#include "models/objectives/micro_batch.h"
#include "worker/aids/piece_lexicon.h"

/// What a lexicon does to a source.
namespace gourmet {

/// For a model with a lexicon bias or memory. Call it once the source's pieces are final.
void add_suggestions(Source& source, PieceLexicon& lexicon);

/// For constrained search.
void require_terms(Source& source, PieceLexicon& terms);

/// Inline terms (Dinu et al. 2019): each term's first translation goes into the source.
void mark_terms(Source& source, PieceLexicon& terms);

/// The same for training: an entry whose translation the target has, with the chance `share`. With the chance `swap`,
/// any entry's translation then takes that one's place on both sides, so that only copying gets it right.
void mark_terms(Example& example, PieceLexicon& lexicon, double share, double swap, RandomKey key);

/// Any entry as a sentence pair, in the languages of `like`.
Example entry_example(const PieceLexicon& lexicon, const Source& like, RandomKey key);

struct TermCount {
  int64_t terms = 0;
  int64_t used = 0;
};
/// The source's terms, and those of which the translation has any translation as whole words.
TermCount count_terms(const Tokens& source, const Tokens& translation, const PieceLexicon& terms);

}  // namespace gourmet
