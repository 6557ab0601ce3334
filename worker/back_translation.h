#pragma once

#include "coordinator/messages.pb.h"
#include "data/corpus.h"
#include "models/search/translator.h"

namespace gourmet {

/// Makes synthetic sources, for the pool and for ranks alike. It must not outlive a change of the model's weights.
class BackTranslator {
 public:
  BackTranslator(const Transformer& model, const Corpus& corpus);

  /// Fills in each example that awaits its source, by greedy search. Returns the tokens made.
  int64_t complete(google::protobuf::RepeatedPtrField<PlannedExample>& examples);

 private:
  const Corpus& corpus_;
  Translator translator_;
};

}  // namespace gourmet
