#pragma once

#include "data/corpus_draft.h"
#include "data/prepare.h"
#include "data/survey.h"

/// Where the vocabulary of a new corpus comes from.
namespace gourmet {

/// The one that `--add` or `--vocab` names, if either does.
std::optional<Vocabulary> given_vocabulary(const PrepareOptions& options);

/// Learns one, grows the given one or takes it as it is. An earlier attempt's is reused if the text has the same
/// `checksums`. All ranks call it together, and get the same.
Vocabulary choose_vocabulary(const std::optional<Vocabulary>& given, const std::vector<PairInput>& inputs,
                             const std::vector<std::string>& checksums, const Survey& survey,
                             const PrepareOptions& options, const Workspace& workspace, const Ranks& ranks);

}  // namespace gourmet
