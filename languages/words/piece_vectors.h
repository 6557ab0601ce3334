#pragma once

#include "common/files.h"
#include "models/transformer/transformer.h"

namespace gourmet {

/// Gives each piece that is a whole word the mean of that word's vectors in these word2vec files, as it is spelt or
/// without case, in both of the model's tables. They are standardised, and padded or cut to their principal axes to fit
/// its width. Returns the count of such pieces, and throws a UserError if there is none.
int64_t take_word_vectors(const Transformer& model, const std::vector<std::string>& files);

}  // namespace gourmet
