#include "worker/back_translation.h"

#include "coordinator/dealing.h"

namespace gourmet {

BackTranslator::BackTranslator(const Transformer& model, const Corpus& corpus)
    : corpus_(corpus),
      translator_(
          model,
          {.search = {.width = 1}, .length_ratio = 2, .max_length = std::min(corpus.max_length(), kMostPositions)}) {}

int64_t BackTranslator::complete(google::protobuf::RepeatedPtrField<PlannedExample>& examples) {
  std::vector<PlannedExample*> awaiting;
  std::vector<Source> origins;
  for (PlannedExample& example : examples) {
    if (!awaits_synthesis(example)) continue;
    const Direction& direction = corpus_.directions(Split::train).at(example.direction());
    awaiting.push_back(&example);
    origins.push_back({example.synthesis().from_target() ? direction.target_tokens(example.sentence())
                                                         : direction.source_tokens(example.sentence()),
                       example.synthesis().language()});
  }
  const std::vector<Translation> translations = translator_.translate(origins);
  int64_t made = 0;
  for (size_t i = 0; i < awaiting.size(); ++i) {
    const Tokens& tokens = translations[i].tokens;
    awaiting[i]->mutable_synthetic_source()->Assign(tokens.begin(), tokens.end());
    made += std::ssize(tokens);
  }
  return made;
}

}  // namespace gourmet
