#include "worker/back_translation.h"

namespace gourmet {

BackTranslator::BackTranslator(const Transformer& model, const Corpus& corpus)
    : corpus_(corpus),
      translator_(
          model,
          {.search = {.width = 1}, .length_ratio = 2, .max_length = std::min(corpus.max_length(), kMostPositions)}) {}

int64_t BackTranslator::complete(std::span<DealtExample> examples) {
  std::vector<DealtExample*> awaiting;
  std::vector<Source> origins;
  for (DealtExample& example : examples) {
    if (!example.awaits_synthesis()) continue;
    const Direction& direction = corpus_.directions(Split::train)[example.direction];
    awaiting.push_back(&example);
    const bool from_target = example.synthesis == Synthesis::source_from_target;
    origins.push_back(
        {.tokens = from_target ? direction.target_tokens(example.sentence) : direction.source_tokens(example.sentence),
         .target_language = example.language,
         .language = from_target ? direction.target() : direction.source()});
  }
  std::vector<Translation> translations = translator_.translate(origins);
  int64_t made = 0;
  for (size_t i = 0; i < awaiting.size(); ++i) {
    awaiting[i]->synthetic = std::move(translations[i].tokens);
    made += std::ssize(awaiting[i]->synthetic);
  }
  return made;
}

}  // namespace gourmet
