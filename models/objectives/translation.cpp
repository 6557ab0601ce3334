#include "models/objectives/translation.h"

#include <c10/util/ScopeExit.h>

#include "common/random.h"
#include "models/device_memory.h"
#include "models/kernels/autograd.h"
#include "models/objectives/cross_entropy.h"

namespace gourmet {
namespace {

int64_t given_tokens(const Vocabulary& vocabulary) { return vocabulary.needs_source_language() ? 1 : 0; }

/// Both sides get the same filler sentences, about as long as real ones.
std::array<Padding, 2> padding_for(std::span<const Example> examples, const Vocabulary& vocabulary, Staging& staging) {
  // A batch grows by under 1% on average, and a run meets few sizes.
  constexpr int kSizesPerDoubling = 64;
  constexpr int64_t kFillerLength = 16;
  int64_t sources = 0;
  int64_t targets = 0;
  for (const Example& example : examples) {
    sources += example.source.rows(vocabulary);
    targets += example.target_rows() + given_tokens(vocabulary);
  }
  sources = staging.room(sources, kSizesPerDoubling) - sources;
  targets = staging.room(targets, kSizesPerDoubling) - targets;
  const int64_t sentences = (std::max(sources, targets) + kFillerLength - 1) / kFillerLength;
  return {{{sources, sentences}, {targets, sentences}}};
}

/// The examples, side by side.
struct Sides {
  Sides(std::span<const Example> examples, const Vocabulary& vocabulary, Staging& staging)
      : padding(padding_for(examples, vocabulary, staging)) {
    for (const Example& example : examples) {
      sources.push_back(&example.source);
      targets.push_back({static_cast<int>(example.target_rows() + given_tokens(vocabulary)),
                         example.source.target_language, RandomKey(example.source.key).with("target").bits()});
      std::ranges::copy(vocabulary.decoder_prefix(example.source.target_language), std::back_inserter(inputs));
      references.resize(inputs.size() - 1, kNoToken);
      inputs.insert(inputs.end(), example.target.begin(), example.target.end());
      references.insert(references.end(), example.target.begin(), example.target.end());
      references.push_back(vocabulary.end_of_sentence());
    }
    references.resize(references.size() + padding[1].rows, kNoToken);
  }

  std::array<Padding, 2> padding;
  std::vector<const Source*> sources;
  std::vector<PackedSentence> targets;
  Tokens inputs;
  Tokens references;
};

}  // namespace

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

std::vector<double> sentence_losses(const Transformer& model, std::span<const Example> examples, int64_t batch_tokens) {
  std::vector<double> sums;
  for (const std::span<const Example> batch : micro_batches(examples, batch_tokens)) {
    std::vector<float> losses;
    with_enough_memory(
        [&] { losses = download<float>(TranslationBatch(model, batch, 0, Mode::inference).losses().select(1, 1)); });
    auto next = losses.begin();
    for (const Example& example : batch) {
      const auto first = std::exchange(next, next + example.target_rows() + given_tokens(model.vocabulary()));
      sums.push_back(std::accumulate(first, next, 0.0));
    }
  }
  return sums;
}

/// Teacher forcing: every position of every sentence at once.
class TranslationBatch::Packed : private DecoderContext {
 public:
  Packed(const Transformer& model, std::span<const Example> examples, double smoothing, Mode mode)
      : model_(model),
        smoothing_(smoothing),
        mode_(mode),
        staging_(model.device(), model.layout(mode == Mode::training)),
        sides_(examples, model.vocabulary(), staging_),
        sources_(model, sides_.sources, mode, staging_, sides_.padding[0]),
        rows_(sides_.targets, staging_, sides_.padding[1]),
        input_(sides_.inputs, rows_, mode == Mode::training, staging_),
        history_(rows_, rows_, model.config().heads(), model.config().width(), true, staging_),
        source_(rows_, sources_.rows, model.config().heads(), model.config().width(), false, staging_),
        cross_entropy_(model.output(), rows_, sides_.references, staging_) {
    TORCH_INTERNAL_ASSERT(mode == Mode::inference || languages_of(rows_.segments).size() == rows_.segments.size());
    staging_.depend_on(model.parameters().identity());
    staging_.depend_on(std::bit_cast<int64_t>(smoothing));
    staging_.depend_on(model.recomputes());
    staging_.seal();
  }

  Tensor losses(bool eagerly) {
    const Staging::Work work = [this] { return std::vector{forward_and_backward()}; };
    return (eagerly ? staging_.run_eagerly(work) : staging_.run(work))[0].narrow(0, 0, std::ssize(sides_.inputs));
  }

 private:
  Tensor forward_and_backward() {
    const at::AutoGradMode gradients(mode_ == Mode::training);
    const auto forget = c10::make_scope_exit([&] { encoded_.reset(); });
    model_.parameters().forget_uses();
    const Tensor encoded = model_.encode(sources_, mode_);
    // Each recomputed decoder layer has a backward pass of its own, which must not go on into the encoder.
    const bool apart = mode_ == Mode::training && model_.recomputes();
    encoded_ = apart ? encoded.detach().set_requires_grad(true) : encoded;
    const Tensor states = model_.decode(input_, rows_, *this, mode_);
    const TokenLosses result = cross_entropy_(states.detach(), smoothing_, mode_);
    if (mode_ == Mode::training) backpropagate({states}, {result.d_states});
    if (apart) backpropagate({encoded}, {encoded_.grad()});
    return result.losses;
  }

  Tensor attend_to_history(int /*layer*/, const Tensor& projections, Dropout dropout) override {
    return self_attention(projections, history_, dropout);
  }
  Tensor mean_of_history(int /*layer*/, const Tensor& values) override { return running_mean(values, rows_); }
  Tensor attend_to_source(int layer, const Tensor& queries, Dropout dropout) override {
    return cross_attention(queries, model_.source_keys_values(layer, encoded_, sources_.rows), source_, dropout);
  }

  const Transformer& model_;
  double smoothing_;
  Mode mode_;
  Staging staging_;
  Sides sides_;
  PackedSources sources_;
  Rows rows_;
  TokenInput input_;
  AttentionPattern history_;
  AttentionPattern source_;
  CrossEntropy cross_entropy_;
  Tensor encoded_;
};

TranslationBatch::TranslationBatch(const Transformer& model, std::span<const Example> examples, double smoothing,
                                   Mode mode)
    : packed_(std::make_unique<Packed>(model, examples, smoothing, mode)) {}
TranslationBatch::TranslationBatch(TranslationBatch&&) noexcept = default;
TranslationBatch& TranslationBatch::operator=(TranslationBatch&&) noexcept = default;
TranslationBatch::~TranslationBatch() = default;

Tensor TranslationBatch::losses() { return packed_->losses(false); }

Tensor TranslationBatch::losses_eagerly() { return packed_->losses(true); }

}  // namespace gourmet
