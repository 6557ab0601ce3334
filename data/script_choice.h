#pragma once

#include "data/inputs.h"
#include "data/prepare.h"
#include "data/vocabulary.h"

namespace gourmet {

/// Tells each input how its sides are rewritten: as the options say or, for a language of `given`, as before. Returns
/// that by language.
std::map<std::string, Transliteration> assign_transliterations(std::vector<PairInput>& inputs,
                                                               const PrepareOptions& options,
                                                               const std::optional<Vocabulary>& given);

}  // namespace gourmet
