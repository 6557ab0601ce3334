#include <fstream>
#include <nlohmann/json.hpp>

#include "common/errors.h"
#include "data/manifest.h"
#include "models/formats/formats.h"
#include "models/formats/tensor_files.h"

namespace gourmet {
namespace {

/// A logit that search never picks, and that fp16 can hold.
constexpr float kBarredLogit = -1e4;

/// The variables of CTranslate2's TransformerSpec. With the target language fixed, LALN is a plain norm, and LALT a
/// part of each cross-attention's keys and values.
class TransformerSpec {
 public:
  TransformerSpec(const Transformer& model, Language source, Language target) : model_(model), target_(target) {
    add_stack("encoder", model.layers().encoder);
    add_stack("decoder", model.layers().decoder);
    variables_["encoder/embeddings_0/weight"] = model.layers().encoder.embedding->value;
    if (const Parameter* factor = model.layers().source_factor) {
      variables_["encoder/position_encodings/encodings"] =
          model.sinusoids().add(factor->value[source], std::sqrt(model.config().width()));
    }
    add_output_layer();
  }

  /// The tokens of the decoder's embedding and softmax.
  const Tokens& classes() const { return classes_; }

  /// Version 6 of model.bin: names, shapes and bytes, then aliases.
  void write(const fs::path& path, at::ScalarType type) const {
    static const std::map<at::ScalarType, uint8_t> type_ids{
        {at::kFloat, 0}, {at::kChar, 1}, {at::kShort, 2}, {at::kHalf, 4}, {at::kBFloat16, 5}};
    std::ofstream out(path);
    const auto number = [&](auto value) { out.write(reinterpret_cast<const char*>(&value), sizeof value); };
    const auto text = [&](const std::string& value) {
      number(static_cast<uint16_t>(value.size() + 1));
      out << value << '\0';
    };
    number(uint32_t{6});
    text("TransformerSpec");
    number(uint32_t{7});
    number(static_cast<uint32_t>(variables_.size()));
    for (const auto& [name, variable] : variables_) {
      const Tensor value = variable.is_floating_point() ? narrowed(variable, type) : variable;
      if (value.nbytes() > UINT32_MAX)
        throw UserError("{} is over CTranslate2's 4 GB for a tensor; try --precision fp16", name);
      text(name);
      number(static_cast<uint8_t>(value.dim()));
      for (const int64_t size : value.sizes()) number(static_cast<uint32_t>(size));
      number(type_ids.at(value.scalar_type()));
      number(static_cast<uint32_t>(value.nbytes()));
      write_values(out, value);
    }
    number(uint32_t{1});
    text("decoder/projection/weight");
    text("decoder/embeddings/weight");
    if (!out.flush()) throw UserError("cannot write {}: {}", path, std::strerror(errno));
  }

 private:
  void add_setting(const std::string& name, int value, at::ScalarType type = at::kChar) {
    variables_[name] = at::zeros({}, type).fill_(value);
  }

  void add_norm(const std::string& scope, const Norm& norm) {
    for (const auto& [name, parameter] : {std::pair{"gamma", norm.gain}, {"beta", norm.bias}}) {
      variables_[scope + "/layer_norm/" + name] =
          parameter->first_language_row < 0 ? parameter->value : parameter->value[target_];
    }
  }

  void add_sublayer(const std::string& scope, const Norm& norm, const std::vector<Linear>& linears) {
    add_norm(scope, norm);
    for (size_t i = 0; i < linears.size(); ++i) {
      variables_[fmt::format("{}/linear_{}/weight", scope, i)] = linears[i].weight->value;
      variables_[fmt::format("{}/linear_{}/bias", scope, i)] = linears[i].bias->value;
    }
  }

  void add_stack(const std::string& scope, const Stack& stack) {
    constexpr int kRelu = 0;
    constexpr int kSwish = 2;
    const ModelConfig& config = model_.config();
    add_setting(scope + "/num_heads", config.heads(), at::kShort);
    add_setting(scope + "/pre_norm", config.norm() == ModelConfig::NORM_PRE);
    add_setting(scope + "/activation", config.activation() == ModelConfig::ACTIVATION_RELU ? kRelu : kSwish);
    add_setting(scope + "/scale_embeddings", true);
    variables_[scope + "/position_encodings/encodings"] = model_.sinusoids();
    if (config.norm() == ModelConfig::NORM_PRE) add_norm(scope, stack.final_norm);
    for (size_t i = 0; i < stack.layers.size(); ++i) {
      const auto& [self, sources, feed_forward, mix] = stack.layers[i];
      const std::string layer = fmt::format("{}/layer_{}", scope, i);
      add_sublayer(layer + "/self_attention", self.norm, {self.projections, self.output});
      add_sublayer(layer + "/ffn", feed_forward.norm, {feed_forward.expand, feed_forward.contract});
      if (sources.empty()) continue;
      const SourceAttention& source = sources[0];
      add_sublayer(layer + "/attention", source.norm, {source.query, source.memory, source.output});
      // (x M) W^T = x (W M^T)^T
      if (const Parameter* maps = model_.layers().language_maps) {
        variables_[layer + "/attention/linear_1/weight"] = source.memory.weight->value.mm(maps->value[target_].t());
      }
    }
  }

  // After the softmax's own classes come tokens that the decoder only reads. CTranslate2 wants an unknown piece too.
  void add_output_layer() {
    const OutputLayer& output = model_.output();
    for (int i = 0; i < output.classes(target_); ++i) classes_.push_back(output.token(target_, i));
    const Tokens prefix = model_.vocabulary().decoder_prefix(target_);
    for (const Token token : {prefix.back(), model_.vocabulary().unknown()}) {
      if (token != kNoToken && !std::ranges::contains(classes_, token)) classes_.push_back(token);
    }
    const Tensor rows = upload(classes_, at::kCPU);
    variables_["decoder/embeddings/weight"] = model_.layers().decoder.embedding->value.index_select(0, rows);
    const Tensor bias = output.bias() != nullptr ? output.bias()->value.index_select(0, rows) : at::zeros(rows.sizes());
    bias.slice(0, output.classes(target_)).fill_(kBarredLogit);
    variables_["decoder/projection/bias"] = bias;
    add_setting("decoder/start_from_zero_embedding", prefix.front() == kNoToken);
  }

  const Transformer& model_;
  Language target_;
  NamedTensors variables_;
  Tokens classes_;
};

}  // namespace

void write_ctranslate2_model(const Transformer& model, Language source, Language target, const fs::path& folder,
                             at::ScalarType type) {
  const ModelConfig& config = model.config();
  for (const auto& [has, key] : {std::pair{config.merged_attention(), "merged_attention"},
                                 {config.dlcl(), "dlcl"},
                                 {config.lexicon() != ModelConfig::LEXICON_NONE, "lexicon"},
                                 {config.second_source(), "second_source"},
                                 {config.latent() > 0, "latent"},
                                 {config.fusion(), "fusion"}}) {
    if (has) throw UserError("CTranslate2 has nothing like model.{}; export this model with --format safetensors", key);
  }
  for (const Language language : {source, target}) {
    const std::string& code = model.vocabulary().languages()[language];
    if (model.vocabulary().transliteration(code).changes_text()) {
      throw UserError(
          "this model rewrites text in '{}', which CTranslate2 would not; export it with --format safetensors", code);
    }
  }
  const TransformerSpec spec(model, source, target);
  spec.write(folder / "model.bin", type);

  const Vocabulary& vocabulary = model.vocabulary();
  const auto write_json = [&](const char* name, const nlohmann::json& content) {
    write_file_atomically(folder / name, content.dump(1));
  };
  const auto names_of = [&](const Tokens& tokens) {
    nlohmann::json names = nlohmann::json::array();
    for (const Token token : tokens) names.push_back(vocabulary.name(token));
    return names;
  };
  Tokens all(vocabulary.size());
  std::iota(all.begin(), all.end(), 0);
  write_json("source_vocabulary.json", names_of(all));
  write_json("target_vocabulary.json", names_of(spec.classes()));
  const auto name_or_end = [&](Token token) {
    return vocabulary.name(token == kNoToken ? vocabulary.end_of_sentence() : token);
  };
  // The source's tag stands in for the start symbol, so that CTranslate2 adds it.
  const Token tag = vocabulary.source_tag(source, target);
  write_json("config.json", {{"add_source_bos", tag != kNoToken},
                             {"add_source_eos", true},
                             {"bos_token", name_or_end(tag)},
                             {"eos_token", name_or_end(kNoToken)},
                             {"unk_token", vocabulary.name(vocabulary.unknown())},
                             {"decoder_start_token", name_or_end(vocabulary.decoder_prefix(target).front())},
                             {"layer_norm_epsilon", 1e-5}});
  write_file_atomically(folder / kSentencePieceFile, vocabulary.sentencepiece_model());
}

}  // namespace gourmet
