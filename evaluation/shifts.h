#pragma once

#include "evaluation/text.h"

namespace gourmet::evaluation {

/// TER's edits (Snover et al. 2006): insertions, deletions, substitutions, and shifts of whole phrases. Shifts are
/// chosen greedily, with the limits and the tie-breaking that sacreBLEU has.
int count_edits(SentencePair pair);

}  // namespace gourmet::evaluation
