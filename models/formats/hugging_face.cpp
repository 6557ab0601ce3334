#include "models/formats/hugging_face.h"

#include <set>

#include "common/config.h"
#include "common/errors.h"
#include "models/formats/formats.h"
#include "models/formats/tensor_files.h"

namespace gourmet {
namespace hugging_face {
namespace {

ModelConfig read_architecture(const nlohmann::json& config) {
  const auto require = [&](bool holds, const char* key) {
    if (!holds)
      throw UserError("Gourmet has no equivalent of its {}: {}", key, config.value(key, nlohmann::json()).dump());
  };
  const std::string type = config.value("model_type", "");
  if (type != "marian" && type != "m2m_100") {
    throw UserError("its model_type is '{}', and only marian (OPUS-MT) and m2m_100 (M2M-100, NLLB) can be imported",
                    type);
  }
  const bool marian = type == "marian";
  const std::string activation = config.at("activation_function");
  require(activation == "relu" || activation == "swish" || activation == "silu", "activation_function");
  require(config.value("scale_embedding", !marian), "scale_embedding");
  for (const char* key : {"share_encoder_decoder_embeddings", "tie_word_embeddings"})
    require(config.value(key, true), key);
  require(config.at("decoder_ffn_dim") == config.at("encoder_ffn_dim"), "decoder_ffn_dim");
  require(config.at("decoder_attention_heads") == config.at("encoder_attention_heads"), "decoder_attention_heads");

  ModelConfig model;
  model.set_encoder_layers(config.at("encoder_layers"));
  model.set_decoder_layers(config.at("decoder_layers"));
  model.set_width(config.at("d_model"));
  model.set_feed_forward(config.at("encoder_ffn_dim"));
  model.set_heads(config.at("encoder_attention_heads"));
  model.set_norm(marian ? ModelConfig::NORM_POST : ModelConfig::NORM_PRE);
  model.set_activation(activation == "relu" ? ModelConfig::ACTIVATION_RELU : ModelConfig::ACTIVATION_SWISH);
  model.set_positions(marian ? ModelConfig::POSITIONS_MARIAN : ModelConfig::POSITIONS_FAIRSEQ);
  model.set_output_bias(marian);
  model.set_tied_embeddings(true);
  model.set_language_norm(false);
  model.set_language_map(false);
  model.set_language_vocabulary(false);
  check_limits(model);
  require(model.width() % model.heads() == 0 && model.width() % 2 == 0, "d_model");
  return model;
}

/// A large model has several files.
NamedTensors read_weights(const fs::path& folder) {
  const std::set<fs::path> paths(fs::directory_iterator(folder), {});
  NamedTensors tensors;
  for (const fs::path& path : paths) {
    if (path.filename().native().starts_with("model") && path.extension() == ".safetensors")
      tensors.merge(read_safetensors(path));
  }
  if (!tensors.empty()) return tensors;
  for (const fs::path& path : paths) {
    if (path.filename().native().starts_with("pytorch_model") && path.extension() == ".bin")
      tensors.merge(read_torch_file(path));
  }
  if (tensors.empty()) throw UserError("it has no weights; download model.safetensors or pytorch_model.bin");
  return tensors;
}

class WeightCopier {
 public:
  explicit WeightCopier(NamedTensors tensors) : tensors_(std::move(tensors)) {}

  void copy_into(const Transformer& model) const {
    const Layers& layers = model.layers();
    const int pieces = model.vocabulary().pieces();
    // A file holds tied tensors under any one of their names.
    const std::array tied{"model.shared.weight", "model.encoder.embed_tokens.weight",
                          "model.decoder.embed_tokens.weight", "lm_head.weight"};
    const auto* saved = std::ranges::find_if(tied, [&](const char* name) { return tensors_.contains(name); });
    copy(layers.encoder.embedding->value.slice(0, 0, pieces), saved != tied.end() ? *saved : tied[0]);
    if (layers.output_bias != nullptr) {
      copy(layers.output_bias->value.slice(0, 0, pieces).unsqueeze(0), "final_logits_bias");
      // Marian itself has no padding token, and `transformers` bars it from its translations.
      constexpr float kBarred = -1e4;
      const Token padding = model.vocabulary().decoder_prefix(0)[0];
      if (padding != model.vocabulary().end_of_sentence()) layers.output_bias->value[padding].fill_(kBarred);
    }
    copy_stack(layers.encoder, "model.encoder");
    copy_stack(layers.decoder, "model.decoder");
  }

 private:
  void copy(const Tensor& to, const std::string& name) const {
    const auto found = tensors_.find(name);
    if (found == tensors_.end() || found->second.sizes() != to.sizes()) {
      throw UserError("its weights lack {} in the shape that its config.json implies; download them all again", name);
    }
    to.copy_(found->second);
  }

  /// Several of theirs may be one of ours.
  void copy(const Linear& linear, const std::string& scope, const std::vector<const char*>& parts) const {
    for (int64_t i = 0; i < std::ssize(parts); ++i) {
      copy(linear.weight->value.chunk(std::ssize(parts))[i], fmt::format("{}.{}.weight", scope, parts[i]));
      copy(linear.bias->value.chunk(std::ssize(parts))[i], fmt::format("{}.{}.bias", scope, parts[i]));
    }
  }

  void copy(const Norm& norm, const std::string& name) const {
    copy(norm.gain->value, name + ".weight");
    copy(norm.bias->value, name + ".bias");
  }

  void copy_stack(const Stack& stack, const std::string& scope) const {
    if (stack.final_norm.gain != nullptr) copy(stack.final_norm, scope + ".layer_norm");
    for (size_t i = 0; i < stack.layers.size(); ++i) {
      const auto& [self, sources, feed_forward, mix] = stack.layers[i];
      const std::string layer = fmt::format("{}.layers.{}", scope, i);
      copy(self.norm, layer + ".self_attn_layer_norm");
      copy(self.projections, layer + ".self_attn", {"q_proj", "k_proj", "v_proj"});
      copy(self.output, layer + ".self_attn", {"out_proj"});
      copy(feed_forward.norm, layer + ".final_layer_norm");
      copy(feed_forward.expand, layer, {"fc1"});
      copy(feed_forward.contract, layer, {"fc2"});
      if (sources.empty()) continue;
      const SourceAttention& source = sources[0];
      copy(source.norm, layer + ".encoder_attn_layer_norm");
      copy(source.query, layer + ".encoder_attn", {"q_proj"});
      copy(source.memory, layer + ".encoder_attn", {"k_proj", "v_proj"});
      copy(source.output, layer + ".encoder_attn", {"out_proj"});
    }
  }

  NamedTensors tensors_;
};

}  // namespace
}  // namespace hugging_face

std::unique_ptr<Transformer> read_hugging_face_model(const fs::path& folder, const std::string& target) {
  using namespace hugging_face;
  if (!fs::exists(folder / "config.json")) {
    throw UserError(
        "{} has no config.json; give a folder that holds a model's files, as `hf download NAME --local-dir FOLDER` "
        "makes",
        folder);
  }
  try {
    const nlohmann::json config = read_json(folder / "config.json");
    const ModelConfig architecture = read_architecture(config);
    const WeightCopier weights(read_weights(folder));
    auto model =
        std::make_unique<Transformer>(architecture, hugging_face::read_vocabulary(folder, config, target), Compute());
    weights.copy_into(*model);
    return model;
  } catch (const UserError& error) {
    throw UserError("cannot import {}: {}", folder, error.what());
  } catch (const nlohmann::json::exception& error) {
    throw UserError("cannot import {}: its JSON files are not as `transformers` writes them: {}", folder, error.what());
  }
}

}  // namespace gourmet
