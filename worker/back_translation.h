#pragma once

#include "coordinator/examples.h"
#include "models/search/translator.h"

namespace gourmet {

/// Makes synthetic sentences, for the pool and for ranks alike.
class BackTranslator {
 public:
  BackTranslator(const Transformer& model, const Corpus& corpus);

  /// Fills in each example that awaits one, by greedy search. Returns the tokens made.
  int64_t complete(std::span<DealtExample> examples);
  /// Call after the model's weights change.
  void forget_weights() { translator_.forget_weights(); }

 private:
  const Corpus& corpus_;
  Translator translator_;
};

}  // namespace gourmet
