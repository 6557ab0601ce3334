#pragma once

#include "coordinator/messages.pb.h"
#include "data/corpus.h"
#include "models/search/translator.h"

namespace gourmet {

/// Makes synthetic sources, for the pool and for ranks alike.

class BackTranslator {
 public:
  BackTranslator(const Transformer& model, const Corpus& corpus);

  /// Fills in each example that awaits its source, by greedy search. Returns the tokens made.
  int64_t complete(google::protobuf::RepeatedPtrField<PlannedExample>& examples);
  /// Call after the model's weights change.
  void forget_weights() { translator_.forget_weights(); }

 private:
  const Corpus& corpus_;
  Translator translator_;
};

}  // namespace gourmet
