#pragma once

#include "data/corpus.h"
#include "models/transformer/transformer.h"

/// The pivot adapter (Kim et al. 2019). A decoder that was trained on one encoder's states for a pivot language is to
/// read another encoder's states for a source. Over source-pivot pairs, a rotation is fitted from the mean states of
/// the second to those of the first. It is folded into LALT, and so adds no parameter and no time.
namespace gourmet {

/// Throws a UserError unless one can be fitted for the stage's directions.
void check_pivot_adapter(const StageConfig& stage, const std::string& pivot, const Transformer& model,
                         const Vocabulary& parent, const Corpus& corpus);

/// `parent` is the model that the decoder came from.
void fit_pivot_adapter(const StageConfig& stage, const std::string& pivot, const Transformer& model,
                       const Transformer& parent, const Corpus& corpus);

}  // namespace gourmet
