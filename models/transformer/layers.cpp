#include "models/transformer/layers.h"

#include <fmt/format.h>

namespace gourmet {
namespace {

using Kind = Initial::Kind;

class Declarer {
 public:
  Declarer(const ModelConfig& config, const Vocabulary& vocabulary, Parameters& parameters)
      : config_(config), vocabulary_(vocabulary), parameters_(parameters), width_(config.width()) {}

  /// Variance 1 / width. Only the encoder reads tags.
  const Parameter* embedding(const std::string& name, bool with_tags) {
    Parameter& table = parameters_.declare(name, {with_tags ? vocabulary_.size() : vocabulary_.pieces(), width_},
                                           {Kind::uniform, std::sqrt(3.0 / width_)});
    if (with_tags) table.first_language_row = vocabulary_.pieces();
    return &table;
  }

  /// From the identity, the model starts as a plain Transformer and a rare language's map stays near one.
  const Parameter* language_maps() { return per_language("language_map", {width_, width_}, Kind::identity); }

  /// From zero, it holds only what training puts there.
  const Parameter* source_factor() { return per_language("source_factor", {width_}, Kind::zeros); }

  const Parameter* output_bias(const Parameter& table) {
    Parameter& bias = parameters_.declare("output_bias", {table.shape[0]}, {});
    bias.first_language_row = table.first_language_row;
    return &bias;
  }

  Stack stack(const std::string& name, const Parameter* embedding, int depth, bool is_decoder) {
    Stack result{embedding};
    for (int i = 0; i < depth; ++i) result.layers.push_back(layer(fmt::format("{}.{}", name, i), i + 1, is_decoder));
    if (config_.norm() == ModelConfig::NORM_PRE) result.final_norm = norm(name);
    return result;
  }

  const Parameter* term_factor() { return &parameters_.declare("term_factor", {2, width_}, {}); }

  LatentLayers latent(const Parameter* embedding) {
    // From zero, both sides' posteriors start alike: once they are far apart, their Jensen-Shannon term has no
    // gradient.
    const auto network = [&](const std::string& name) {
      return std::array{linear(name + ".hidden", width_, width_),
                        Linear{&parameters_.declare(name + ".output.weight", {config_.latent(), width_}, {}),
                               &parameters_.declare(name + ".output.bias", {config_.latent()}, {})}};
    };
    const auto map = [&](const std::string& name) { return linear(name, width_, config_.latent()); };
    return {stack("latent.encoder", embedding, config_.latent_layers(), false),
            network("latent.mean"),
            network("latent.deviation"),
            stack("latent.source_model", embedding, config_.latent_layers(), false),
            map("latent.to_encoder"),
            map("latent.to_decoder"),
            map("latent.to_source_model")};
  }

  LexiconLayers lexicon() {
    constexpr int kKey = LexiconLayers::kKeyWidth;
    const bool memory = config_.lexicon() == ModelConfig::LEXICON_MEMORY;
    return {linear("lexicon.query", kKey + (memory ? LexiconLayers::kMoreNumbers : 0), width_),
            linear("lexicon.key", kKey, width_), memory ? linear("lexicon.entry", kKey, width_) : Linear{}};
  }

 private:
  /// Xavier's bound, which depth scaling shrinks as the authors' code does: the variance by sqrt(level).
  Linear linear(const std::string& name, int64_t outputs, int64_t inputs, int level = 1) {
    const double bound = std::sqrt(6.0 / static_cast<double>(inputs + outputs)) *
                         (config_.depth_scaled_init() ? std::pow(level, -0.25) : 1);
    Parameter& weight = parameters_.declare(name + ".weight", {outputs, inputs}, {Kind::uniform, bound});
    weight.hidden = true;
    return {&weight, &parameters_.declare(name + ".bias", {outputs}, {})};
  }

  SourceAttention source_attention(const std::string& at, int level, bool merged) {
    const auto matrix = [&](const char* name, int count = 1) {
      return linear(at + name, count * width_, width_, level);
    };
    return {norm(at), matrix(".query"), merged ? matrix(".key") : matrix(".key_value", 2),
            merged ? matrix(".value") : Linear{}, matrix(".output")};
  }

  Layer layer(const std::string& name, int level, bool is_decoder) {
    const bool merged = is_decoder && config_.merged_attention();
    Layer result;
    if (!merged) {
      const std::string at = name + ".self_attention";
      result.self_attention = {norm(at), linear(at + ".query_key_value", 3 * width_, width_, level),
                               linear(at + ".output", width_, width_, level)};
    }
    if (is_decoder) result.source_attention.push_back(source_attention(name + ".source_attention", level, merged));
    if (is_decoder && config_.second_source())
      result.source_attention.push_back(source_attention(name + ".second_attention", level, false));
    const std::string at = name + ".feed_forward";
    result.feed_forward = {norm(at), linear(at + ".expand", config_.feed_forward(), width_, level),
                           linear(at + ".contract", width_, config_.feed_forward(), level)};
    if (config_.dlcl()) {
      result.mix = {norm(name + ".mix"), &parameters_.declare(name + ".mix.weights", {level + 1}, {Kind::mean})};
    }
    return result;
  }

  Norm norm(const std::string& owner) {
    const auto vector = [&](const std::string& name, Kind kind) {
      return config_.language_norm() ? per_language(name, {width_}, kind)
                                     : &parameters_.declare(name, {width_}, {kind});
    };
    return {vector(owner + ".norm.gain", Kind::ones), vector(owner + ".norm.bias", Kind::zeros)};
  }

  const Parameter* per_language(const std::string& name, std::vector<int64_t> shape, Kind kind) {
    shape.insert(shape.begin(), std::ssize(vocabulary_.languages()));
    Parameter& parameter = parameters_.declare(name, std::move(shape), {kind});
    parameter.first_language_row = 0;
    return &parameter;
  }

  const ModelConfig& config_;
  const Vocabulary& vocabulary_;
  Parameters& parameters_;
  int64_t width_;
};

}  // namespace

Layers::Layers(const ModelConfig& config, const Vocabulary& vocabulary, Parameters& parameters) {
  Declarer declare(config, vocabulary, parameters);
  encoder = declare.stack("encoder", declare.embedding("embedding", true), config.encoder_layers(), false);
  if (config.source_factor()) source_factor = declare.source_factor();
  if (config.terms() != ModelConfig::TERMS_NONE) term_factor = declare.term_factor();
  if (config.language_map()) language_maps = declare.language_maps();
  if (config.second_source())
    second_encoder = declare.stack("second_encoder", encoder.embedding, config.encoder_layers(), false);
  decoder = declare.stack("decoder",
                          config.tied_embeddings() ? encoder.embedding : declare.embedding("target_embedding", false),
                          config.decoder_layers(), true);
  if (config.output_bias()) output_bias = declare.output_bias(*decoder.embedding);
  if (config.latent() > 0) latent = declare.latent(encoder.embedding);
  if (config.lexicon() != ModelConfig::LEXICON_NONE) lexicon = declare.lexicon();
}

}  // namespace gourmet
