#pragma once

#include "models/transformer/transformer.h"

namespace gourmet {

/// The parameters of the named parts, or all for no names. A part is `encoder` or `decoder`, each with its embeddings;
/// `embeddings`; or the start of parameters' names, such as `decoder.0`. Throws a UserError for one that is none.
std::vector<const Parameter*> parameters_of(const Transformer& model,
                                            const google::protobuf::RepeatedPtrField<std::string>& parts);

}  // namespace gourmet
