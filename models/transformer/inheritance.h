#pragma once

#include <map>

#include "models/transformer/transformer.h"

namespace gourmet {

/// From a language's code to that of the language whose rows it starts from.
using Relatives = std::map<std::string, std::string>;

/// Whether training has changed the model's rows for this target language. Without LALN, that cannot be told: true.
bool has_written(const Transformer& model, Language language);

/// For each language of `child` that the parent has never written, the one that it has with the most pieces in common.
Relatives nearest_relatives(const Transformer& parent, const Vocabulary& child);

/// Copies a parent's weights into some parameters of a child of the same shape, which may be the parent itself.
/// - Languages are matched by code, unless `relatives` says otherwise. One that the parent lacks keeps its rows.
/// - Pieces are matched by spelling. A new one gets the mean of the pieces that the parent would write it with.
/// - A parent's plain norm goes to every language, and its one embedding table to both of the child's.
/// - With `encoder_as_decoder`, the decoder takes what the encoder has too, and the parent's decoder gives the rest.
void inherit(const Transformer& child, std::span<const Parameter* const> parameters, const Transformer& parent,
             const Relatives& relatives, bool encoder_as_decoder = false);

}  // namespace gourmet
