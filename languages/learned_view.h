#pragma once

#include "languages/named_vectors.h"
#include "models/transformer/transformer.h"

namespace gourmet {

/// Where in a model to look for what it has learnt of each language.
enum class View {
  /// The first of the others that the model has.
  any,
  /// The source factor, of the languages that it has read.
  factor,
  /// All of LALN's gains and biases, of those that it has written.
  norms,
  tag,
};

/// Less their mean, which only says what all languages share. Throws a UserError if the model has no such part.
NamedVectors learned_view(const Transformer& model, View view);

}  // namespace gourmet
