#include "worker/source_sampler.h"

#include "common/random.h"
#include "models/objectives/reinforce.h"
#include "worker/back_translation.h"

namespace gourmet {
namespace {

TranslateOptions plain_sampling(const Corpus& corpus) {
  TaskConfig task;
  task.set_search(TaskConfig::SEARCH_SAMPLE);
  TranslateOptions options = search_of(task, corpus);
  // The samples are scored with the mean.
  options.samples_latent = false;
  return options;
}

}  // namespace

SourceSampler::SourceSampler(const Transformer& model, const Corpus& corpus, Aids& aids)
    : model_(model), aids_(aids), translator_(model, aids.added_to(plain_sampling(corpus))) {}

SourceSampler::Pairs SourceSampler::sample(std::span<const Source> sentences, const TaskConfig& task,
                                           const Objective& objective, int64_t batch_tokens) {
  std::vector<Source> origins;
  for (Source sentence : sentences) {
    aids_.suggest(sentence);
    for (int i = 0; i < task.samples(); ++i)
      origins.emplace_back(sentence).key = RandomKey(sentence.key).with(i).bits();
  }
  translator_.forget_weights();
  Pairs pairs;
  for (size_t i = 0; Translation& made : translator_.translate(origins)) {
    const Source& origin = origins[i++];
    const Source source{made.tokens, origin.language, RandomKey(origin.key).with("forward").bits(),
                        origin.target_language};
    aids_.suggest(pairs.forward.emplace_back(make_example(model_, source, origin.tokens)).source);
    pairs.backward.push_back({origin, std::move(made.tokens)});
  }
  set_advantages(model_, pairs.forward, pairs.backward, task.samples(), task.reinforce(), objective, batch_tokens);
  return pairs;
}

}  // namespace gourmet
