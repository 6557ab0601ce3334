#include "models/transformer/transformer.h"

#include "common/random.h"
#include "models/kernels/autograd.h"

namespace gourmet {
namespace {

/// One pass up a stack. It hides where the norms go: with pre-norm a sublayer's output waits here until the next norm,
/// so that either way one kernel does the bias, dropout, residual sum and norm.
class ResidualStream {
 public:
  ResidualStream(const ModelConfig& config, const Rows& rows, Mode mode)
      : config_(config), rows_(rows), mode_(mode), pre_norm_(config.norm() == ModelConfig::NORM_PRE) {}

  /// Each call names a new site, so no two places share a mask.
  Dropout dropout(double rate) { return {mode_ == Mode::training ? rate : 0, ++sites_}; }

  void start(const TokenInput& tokens, const Stack& stack, const Tensor& sinusoids, const Tensor& factors = {}) {
    residual_ = embed(tokens, *stack.embedding, sinusoids, dropout(config_.dropout()), rows_);
    if (factors.defined()) residual_ = residual_.add(factors);
    if (config_.dlcl()) history_.push_back(residual_);
  }

  /// x + dropout(f(norm(x)) + bias), or norm(x + dropout(f(x) + bias)).
  template <class Sublayer>
  void apply(const Norm& norm, const Parameter* bias, const Sublayer& f) {
    const Tensor output = f(pre_norm_ ? normalize(norm) : residual_);
    waiting_ = {output, bias, dropout(config_.dropout())};
    if (!pre_norm_) residual_ = normalize(norm);
  }

  /// A sublayer that ends in an attention's output projection.
  template <class Attend>
  void apply_attention(const Norm& norm, const Linear& output, const Attend& attend) {
    apply(norm, output.bias, [&](const Tensor& x) {
      return linear(attend(x, dropout(config_.attention_dropout())), {output.weight}, rows_);
    });
  }

  /// `attend(stream)` applies the layer's attention. With `recompute`, the backward pass calls a copy of it again.
  template <class Attend>
  void apply_layer(const Layer& layer, bool recompute, const Attend& attend) {
    const auto sublayers = [&layer, attend](ResidualStream& stream) {
      attend(stream);
      stream.apply_feed_forward(layer.feed_forward);
    };
    const bool keeps = !recompute || mode_ != Mode::training;
    keeps ? sublayers(*this) : apply_without_keeping(sublayers);
    if (!config_.dlcl()) return;
    history_.push_back(pre_norm_ ? normalize(layer.mix.norm) : residual_);
    residual_ = weighted_sum(history_, *layer.mix.weights);
    if (!pre_norm_) residual_ = normalize(layer.mix.norm);
  }

  Tensor finish(const Stack& stack) { return pre_norm_ ? normalize(stack.final_norm) : residual_; }

 private:
  void apply_feed_forward(const FeedForward& block) {
    apply(block.norm, block.contract.bias, [&](const Tensor& x) {
      const Dropout inner = dropout(config_.activation_dropout());
      if (config_.activation() == ModelConfig::ACTIVATION_RELU)
        return feed_forward(x, block.expand, *block.contract.weight, inner, rows_);
      return linear(swish(linear(x, block.expand, rows_), inner, rows_), {block.contract.weight}, rows_);
    });
  }

  /// Both calls start from this stream's state, and so draw the same masks.
  void apply_without_keeping(const std::function<void(ResidualStream&)>& sublayers) {
    ResidualStream before(config_, rows_, mode_);
    before.sites_ = sites_;
    before.waiting_ = {{}, waiting_.bias, waiting_.dropout};
    const auto after = std::make_shared<std::optional<ResidualStream>>();
    const Tensors outputs = with_recomputation({residual_, waiting_.value}, [=](const Tensors& inputs) {
      ResidualStream& stream = after->emplace(before);
      stream.residual_ = inputs[0];
      stream.waiting_.value = inputs[1];
      sublayers(stream);
      return Tensors{std::exchange(stream.residual_, {}), std::exchange(stream.waiting_.value, {})};
    });
    sites_ = (*after)->sites_;
    residual_ = outputs[0];
    waiting_ = {outputs[1], (*after)->waiting_.bias, (*after)->waiting_.dropout};
  }

  Tensor normalize(const Norm& norm) {
    NormedSum result = add_norm(residual_, std::exchange(waiting_, {}), norm, rows_);
    residual_ = std::move(result.sum);
    return std::move(result.normed);
  }

  const ModelConfig& config_;
  const Rows& rows_;
  Mode mode_;
  bool pre_norm_;
  uint32_t sites_ = 0;
  Tensor residual_;
  Branch waiting_;
  std::vector<Tensor> history_;
};

std::vector<PackedSentence> source_sentences(std::span<const Source* const> sources, const Vocabulary& vocabulary) {
  std::vector<PackedSentence> sentences;
  for (const Source* source : sources) {
    TORCH_CHECK(source->tokens.size() <= kMostPositions);
    sentences.push_back({static_cast<int>(source->rows(vocabulary)), source->target_language,
                         RandomKey(source->key).with("source").bits()});
  }
  return sentences;
}

Tokens source_tokens(std::span<const Source* const> sources, const Vocabulary& vocabulary) {
  Tokens tokens;
  for (const Source* source : sources) {
    if (const Token tag = vocabulary.source_tag(source->language, source->target_language); tag != kNoToken)
      tokens.push_back(tag);
    tokens.insert(tokens.end(), source->tokens.begin(), source->tokens.end());
    tokens.push_back(vocabulary.end_of_sentence());
  }
  return tokens;
}

}  // namespace

PackedSources::PackedSources(const Transformer& model, std::span<const Source* const> sources, Mode mode,
                             Staging& staging, Padding padding)
    : rows(source_sentences(sources, model.vocabulary()), staging, padding),
      input(source_tokens(sources, model.vocabulary()), rows, mode == Mode::training, staging),
      pattern(rows, rows, model.config().heads(), model.config().width(), false, staging),
      by_language(rows, model.config().width(), staging) {
  if (!model.config().source_factor()) return;
  Tokens languages;
  for (const Source* source : sources)
    languages.insert(languages.end(), source->rows(model.vocabulary()), source->language);
  factors.emplace(std::move(languages), rows, mode == Mode::training, staging);
}

Transformer::Transformer(const ModelConfig& config, Vocabulary vocabulary, const Compute& compute)
    : config_(config),
      vocabulary_(std::move(vocabulary)),
      layers_(config_, vocabulary_, parameters_),
      output_(*layers_.decoder.embedding, vocabulary_, config.language_vocabulary(), compute.device,
              layers_.output_bias),
      sinusoids_(sinusoid_table(kMostPositions + 2, config.width(), compute.device, config.positions())) {
  parameters_.allocate(compute);
  if (config.source_factor()) no_positions_ = at::zeros_like(sinusoids_);
}

Layout Transformer::layout(bool repeats) const {
  if (!parameters_.compute().groups_products(config_.width())) return Layout::plain;
  return repeats ? Layout::replayed : Layout::grouped;
}

Tensor Transformer::encode(const PackedSources& sources, Mode mode) const {
  const Rows& rows = sources.rows;
  ResidualStream stream(config_, rows, mode);
  stream.start(sources.input, layers_.encoder, sinusoids_,
               sources.factors ? embed(*sources.factors, *layers_.source_factor, no_positions_, {}, rows) : Tensor());
  for (const Layer& layer : layers_.encoder.layers) {
    stream.apply_layer(layer, recomputes_, [&self = layer.self_attention, &sources](ResidualStream& inner) {
      inner.apply_attention(self.norm, self.output, [&](const Tensor& x, Dropout dropout) {
        return self_attention(linear(x, self.projections, sources.rows), sources.pattern, dropout);
      });
    });
  }
  const Tensor encoded = stream.finish(layers_.encoder);
  return config_.language_map() ? language_map(encoded, *layers_.language_maps, sources.by_language) : encoded;
}

Tensor Transformer::source_keys_values(int layer, const Tensor& encoded, const Rows& rows) const {
  const SourceAttention& attention = layers_.decoder.layers[layer].source_attention;
  const Tensor memory = linear(encoded, attention.memory, rows);
  return config_.merged_attention() ? at::cat({memory, linear(encoded, attention.value, rows)}, 1) : memory;
}

Tensor Transformer::decode(const TokenInput& previous_tokens, const Rows& rows, DecoderContext& context,
                           Mode mode) const {
  const bool merged = config_.merged_attention();
  ResidualStream stream(config_, rows, mode);
  stream.start(previous_tokens, layers_.decoder, sinusoids_);
  for (int i = 0; i < config_.decoder_layers(); ++i) {
    const Layer& layer = layers_.decoder.layers[i];
    stream.apply_layer(layer, recomputes_, [&layer, &rows, &context, i, merged](ResidualStream& inner) {
      if (!merged) {
        const SelfAttention& self = layer.self_attention;
        inner.apply_attention(self.norm, self.output, [&](const Tensor& x, Dropout dropout) {
          return context.attend_to_history(i, linear(x, self.projections, rows), dropout);
        });
      }
      const SourceAttention& source = layer.source_attention;
      inner.apply_attention(source.norm, source.output, [&](const Tensor& x, Dropout dropout) {
        const Tensor attended = context.attend_to_source(i, linear(x, source.query, rows), dropout);
        return merged ? attended.add(context.mean_of_history(i, linear(x, source.value, rows))) : attended;
      });
    });
  }
  return stream.finish(layers_.decoder);
}

}  // namespace gourmet
