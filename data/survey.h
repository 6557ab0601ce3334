#pragma once

#include <absl/container/flat_hash_set.h>

#include "common/ranks.h"
#include "data/inputs.h"
#include "data/preparing.pb.h"

namespace gourmet {

/// A first reading of all the text, in which any file's fault shows before the long work begins.
struct Survey {
  /// All ranks call it together, and get the same result. Pairs with training text get `hold_out` of its sentences for
  /// each of dev and test that they lack, as files in `folder`.
  Survey(std::vector<PairInput>& pairs, int hold_out, const fs::path& folder, const Ranks& ranks = {});

  const preparing::PairSurvey& of(const PairInput& pair) const { return found.of_pairs().at(pair.name()); }

  preparing::Surveys found;
  /// The sentence_key of each dev and test sentence.
  absl::flat_hash_set<uint64_t> held_out;
};

}  // namespace gourmet
