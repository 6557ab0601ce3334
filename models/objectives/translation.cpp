#include "models/objectives/translation.h"

#include "common/random.h"
#include "models/kernels/autograd.h"
#include "models/kernels/embedding.h"
#include "models/objectives/cross_entropy.h"

namespace gourmet {
namespace {

/// Teacher forcing: every position of every sentence at once.
class WholeSentences : public DecoderContext {
 public:
  WholeSentences(const Transformer& model, Tensor encoded, const Rows& sources, const Rows& targets)
      : model_(model),
        encoded_(std::move(encoded)),
        history_(targets, targets, model.config().heads(), true),
        source_(targets, sources, model.config().heads(), false) {}

  Tensor attend_to_history(int /*layer*/, const Tensor& projections, Dropout dropout) override {
    return self_attention(projections, history_, dropout);
  }
  Tensor mean_of_history(int /*layer*/, const Tensor& values) override {
    return running_mean(values, history_.queries);
  }
  Tensor attend_to_source(int layer, const Tensor& queries, Dropout dropout) override {
    return cross_attention(queries, model_.source_keys_values(layer, encoded_, source_.keys), source_, dropout);
  }

 private:
  const Transformer& model_;
  Tensor encoded_;
  AttentionPattern history_;
  AttentionPattern source_;
};

}  // namespace

Example make_example(const Transformer& model, Source source, Tokens target) {
  target = model.output().spell(std::move(target), source.target_language);
  // Spelling a long sentence in bytes can take it past the position table.
  if (target.size() > kMostPositions) target.resize(kMostPositions);
  return {std::move(source), std::move(target)};
}

std::vector<std::span<const Example>> micro_batches(std::span<const Example> examples, int64_t tokens) {
  const auto rows = [](const Example& example) { return example.source_rows() + example.target_rows(); };
  int64_t left = 0;
  for (const Example& example : examples) left += rows(example);
  std::vector<std::span<const Example>> batches;
  while (!examples.empty()) {
    const int64_t goal = left / ((left + tokens - 1) / tokens);
    size_t count = 0;
    int64_t taken = 0;
    while (taken < goal) taken += rows(examples[count++]);
    batches.push_back(examples.first(count));
    examples = examples.subspan(count);
    left -= taken;
  }
  return batches;
}

Tensor translation_loss(const Transformer& model, std::span<const Example> examples, double smoothing, Mode mode) {
  const at::AutoGradMode gradients(mode == Mode::training);
  std::vector<const Source*> sources;
  std::vector<PackedSentence> targets;
  Tokens inputs;
  Tokens references;
  for (const Example& example : examples) {
    sources.push_back(&example.source);
    targets.push_back({static_cast<int>(example.target_rows()), example.source.target_language,
                       RandomKey(example.source.key).with("target").bits()});
    inputs.push_back(kNoToken);
    inputs.insert(inputs.end(), example.target.begin(), example.target.end());
    references.insert(references.end(), example.target.begin(), example.target.end());
    references.push_back(model.vocabulary().end_of_sentence());
  }
  const PackedSources packed(sources, model.vocabulary(), model.device());
  const Rows rows(targets, model.device());

  WholeSentences context(model, model.encode(packed, mode), packed.rows, rows);
  const Tensor states = model.decode(inputs, rows, context, mode);
  const TokenLosses result = cross_entropy(states.detach(), model.output(), references, rows, smoothing, mode);
  if (mode == Mode::training) backpropagate({states}, {result.d_states});
  return result.losses;
}

}  // namespace gourmet
