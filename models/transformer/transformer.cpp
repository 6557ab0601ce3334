#include "models/transformer/transformer.h"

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

  /// Undefined `extras` are left out.
  void start(const TokenInput& tokens, const Parameter& table, bool trains_table, const Tensor& sinusoids,
             const Tensors& extras) {
    const at::AutoGradMode gradients(trains_table && at::GradMode::is_enabled());
    residual_ = embed(tokens, table, sinusoids, dropout(config_.dropout()), rows_);
    for (const Tensor& extra : extras) {
      if (extra.defined()) residual_ = residual_.add(extra);
    }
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

}  // namespace

Transformer::Transformer(const ModelConfig& config, Vocabulary vocabulary, const Compute& compute)
    : config_(config),
      vocabulary_(std::move(vocabulary)),
      layers_(config_, vocabulary_, parameters_),
      output_(*layers_.decoder.embedding, vocabulary_, config.language_vocabulary(), compute.device,
              layers_.output_bias),
      sinusoids_(sinusoid_table(kMostPositions + 2, config.width(), compute.device, config.positions())) {
  parameters_.allocate(compute);
  if (layers_.source_factor != nullptr || layers_.term_factor != nullptr) no_positions_ = at::zeros_like(sinusoids_);
}

Layout Transformer::layout(bool repeats) const {
  if (!parameters_.compute().groups_products(config_.width())) return Layout::plain;
  return repeats ? Layout::replayed : Layout::grouped;
}

Tensor Transformer::read(const Stack& encoder, const PackedSources& sources, Mode mode, const Tensor& extra) const {
  const Rows& rows = sources.rows;
  const auto factor = [&](const std::optional<TokenInput>& input, const Parameter* table) {
    return input && &encoder == &layers_.encoder ? embed(*input, *table, no_positions_, {}, rows) : Tensor();
  };
  ResidualStream stream(config_, rows, mode);
  stream.start(sources.input, *encoder.embedding, /*trains_table=*/&encoder != &layers_.latent.encoder, sinusoids_,
               {factor(sources.languages, layers_.source_factor), factor(sources.roles, layers_.term_factor), extra});
  for (const Layer& layer : encoder.layers) {
    stream.apply_layer(layer, recomputes_, [&self = layer.self_attention, &sources](ResidualStream& inner) {
      inner.apply_attention(self.norm, self.output, [&](const Tensor& x, Dropout dropout) {
        return self_attention(linear(x, self.projections, sources.rows), sources.pattern, dropout);
      });
    });
  }
  return stream.finish(encoder);
}

Tensor Transformer::encode(const PackedSources& sources, Mode mode, const Tensor& extra) const {
  const Tensor encoded = read(layers_.encoder, sources, mode, extra);
  return config_.language_map() ? language_map(encoded, *layers_.language_maps, sources.by_language) : encoded;
}

Tensor Transformer::source_keys_values(int encoder, int layer, const Tensor& encoded, const Rows& rows) const {
  const SourceAttention& attention = layers_.decoder.layers[layer].source_attention[encoder];
  const Tensor memory = linear(encoded, attention.memory, rows);
  return attention.value.weight != nullptr ? at::cat({memory, linear(encoded, attention.value, rows)}, 1) : memory;
}

Tensor Transformer::decode(const TokenInput& previous_tokens, const Rows& rows, DecoderContext& context, Mode mode,
                           const Tensor& extra) const {
  const bool merged = config_.merged_attention();
  ResidualStream stream(config_, rows, mode);
  stream.start(previous_tokens, *layers_.decoder.embedding, /*trains_table=*/true, sinusoids_, {extra});
  for (int i = 0; i < config_.decoder_layers(); ++i) {
    const Layer& layer = layers_.decoder.layers[i];
    stream.apply_layer(layer, recomputes_, [&layer, &rows, &context, i, merged](ResidualStream& inner) {
      const SelfAttention& self = layer.self_attention;
      const SourceAttention& first = layer.source_attention[0];
      const auto history = [&](const Tensor& x, Dropout dropout) {
        return merged ? context.mean_of_history(i, linear(x, first.value, rows))
                      : context.attend_to_history(i, linear(x, self.projections, rows), dropout);
      };
      if (!merged) inner.apply_attention(self.norm, self.output, history);
      if (merged && context.encoders() == 0) inner.apply_attention(first.norm, first.output, history);
      for (int encoder = 0; encoder < context.encoders(); ++encoder) {
        const SourceAttention& source = layer.source_attention[encoder];
        inner.apply_attention(source.norm, source.output, [&](const Tensor& x, Dropout dropout) {
          const Tensor attended = context.attend_to_source(encoder, i, linear(x, source.query, rows), dropout);
          return merged && encoder == 0 ? attended.add(history(x, {})) : attended;
        });
      }
    });
  }
  return stream.finish(layers_.decoder);
}

}  // namespace gourmet
