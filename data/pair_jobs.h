#pragma once

#include "common/ranks.h"
#include "data/corpus_draft.h"
#include "data/inputs.h"
#include "data/preparing.pb.h"
#include "data/training_filter.h"

/// A language pair is the unit of work that `prepare` spreads over ranks, and picks up after an interruption. All ranks
/// call these functions together.
namespace gourmet {

/// [pairs]: a checksum of each pair's files. Sizes and dates would miss some changes.
std::vector<std::string> text_checksums(const std::vector<PairInput>& pairs, const Ranks& ranks);

/// Leaves the workspace's corpus with an HDF5 file for each pair and no other, making those that an earlier attempt has
/// not. Only rank 0 gets the results, in any order.
std::vector<preparing::FinishedPair> encode_pairs(const std::vector<PairInput>& pairs,
                                                  const std::vector<std::string>& checksums,
                                                  const Vocabulary& vocabulary, const Screening& screening,
                                                  const Workspace& workspace, const Ranks& ranks);

PairReport report_of(const preparing::FinishedPair& pair);

}  // namespace gourmet
