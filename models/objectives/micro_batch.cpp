#include "models/objectives/micro_batch.h"

#include <numeric>

#include "models/device_memory.h"
#include "models/objectives/text.h"
#include "models/objectives/translation.h"

namespace gourmet {

std::unique_ptr<MicroBatch> MicroBatch::of(const Transformer& model, std::span<const Example> examples,
                                           const Objective& objective, Mode mode) {
  if (objective.kind >= Objective::Kind::encoder_text)
    return std::make_unique<TextBatch>(model, examples, objective, mode);
  return std::make_unique<TranslationBatch>(model, examples, objective, mode);
}

MicroBatch::MicroBatch(const Transformer& model, Mode mode, bool plain)
    : model_(model),
      mode_(mode),
      staging_(model.device(), model.layout(plain && mode == Mode::training)),
      plain_(plain) {}

void MicroBatch::seal(const Rows& rows, size_t examples, int64_t scored_tokens) {
  offsets_.assign(rows.sentence_offsets.begin(), rows.sentence_offsets.begin() + static_cast<ptrdiff_t>(examples) + 1);
  scored_tokens_ = scored_tokens;
  staging_.depend_on(model_.parameters().identity());
  staging_.depend_on(model_.recomputes());
  staging_.seal();
}

Tensor MicroBatch::run(bool eagerly) {
  const Staging::Work work = [this] {
    const at::AutoGradMode gradients(mode_ == Mode::training);
    model_.parameters().forget_uses();
    return std::vector{forward_and_backward()};
  };
  return (eagerly ? staging_.run_eagerly(work) : staging_.run(work))[0].narrow(0, 0, offsets_.back());
}

Example make_example(const Transformer& model, Source source, Tokens target) {
  // Spelling a long sentence in bytes can take it past the position table.
  target = fitted(model.output().spell(std::move(target), source.target_language));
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

SentenceLosses sentence_losses(const Transformer& model, std::span<const Example> examples, int64_t batch_tokens,
                               const Objective& objective) {
  SentenceLosses result;
  for (const std::span<const Example> part : micro_batches(examples, batch_tokens)) {
    const std::unique_ptr<MicroBatch> batch = MicroBatch::of(model, part, objective, Mode::inference);
    std::vector<float> losses;
    with_enough_memory([&] { losses = download<float>(batch->losses().select(1, 1)); });
    for (size_t i = 0; i < part.size(); ++i)
      result.sums.push_back(
          std::accumulate(losses.begin() + batch->offsets()[i], losses.begin() + batch->offsets()[i + 1], 0.0));
    result.tokens += batch->scored_tokens();
  }
  return result;
}

}  // namespace gourmet
