#pragma once

#include "models/aids/language_model.h"
#include "models/search/cached_decoder.h"

namespace gourmet {

/// For a model with a lexicon, whose decoder has encoded these sources.
std::unique_ptr<StepGuide> lexicon_guide(const Transformer& model, std::span<const Source* const> sources,
                                         const CachedDecoder& decoder);

/// Shallow fusion, (1 - weight) log p + weight log p_LM; or, with no weight, PostNorm: in proportion to p p_LM.
std::unique_ptr<StepGuide> fusion_guide(const LanguageModel& language_model, std::optional<double> weight,
                                        std::span<const Source* const> sources, int64_t expected_entries);

}  // namespace gourmet
