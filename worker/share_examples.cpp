#include "worker/share_examples.h"

#include <algorithm>

#include "common/random.h"

namespace gourmet {

ShareExamples::ShareExamples(Share& share, const Corpus& corpus, const Transformer& model,
                             BackTranslator& back_translator, int64_t seed) {
  std::vector<bool> from_pool;
  for (const PlannedExample& planned : share.examples()) from_pool.push_back(!planned.synthetic_source().empty());
  back_translator.complete(*share.mutable_examples());

  const RandomKey step_key = RandomKey(seed).with("dropout").with(share.step());
  for (const PlannedExample& planned : share.examples()) {
    const Direction& direction = corpus.directions(Split::train).at(planned.direction());
    const auto& synthetic = planned.synthetic_source();
    Source source{planned.has_synthesis() ? Tokens(synthetic.begin(), synthetic.end())
                                          : direction.source_tokens(planned.sentence()),
                  direction.target(), step_key.with(planned.index()).bits()};
    Example example = make_example(model, std::move(source), direction.target_tokens(planned.sentence()));
    const int64_t tokens = example.target_rows();
    counts.set_source_tokens(counts.source_tokens() + example.source_rows());
    counts.set_target_tokens(counts.target_tokens() + tokens);
    if (planned.has_synthesis()) counts.set_synthetic_tokens(counts.synthetic_tokens() + tokens);
    if (from_pool[examples.size()]) counts.set_pool_tokens(counts.pool_tokens() + tokens);
    examples.push_back(std::move(example));
  }
  std::ranges::stable_sort(examples, {}, [](const Example& example) { return example.source.target_language; });
}

}  // namespace gourmet
