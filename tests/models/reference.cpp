#include "tests/models/reference.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/full.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linear.h>

#include "common/random.h"
#include "tests/support/toy_config.h"

namespace gourmet::testing {

struct ReferenceModel::Padded {
  Padded(const std::vector<Tokens>& sentences, Tensor target_languages) : languages(std::move(target_languages)) {
    const int64_t longest = std::ssize(std::ranges::max(sentences, {}, &Tokens::size));
    tokens = at::zeros({std::ssize(sentences), longest}, at::kLong);
    real = at::zeros_like(tokens, at::kBool);
    for (int64_t i = 0; i < std::ssize(sentences); ++i) {
      tokens[i].narrow(0, 0, std::ssize(sentences[i])).copy_(upload(sentences[i], at::kCPU));
      real[i].narrow(0, 0, std::ssize(sentences[i])).fill_(true);
    }
  }

  Tensor tokens;
  Tensor real;
  Tensor languages;
  /// Of sources.
  std::vector<int64_t> own_languages;
};

ReferenceModel::ReferenceModel(const Transformer& model) : model_(model) {
  for (const Parameter* p : model.parameters().all())
    weights_[p->name] = p->value.to(at::kCPU, at::kDouble).requires_grad_();
}

Tensor ReferenceModel::linear(const std::string& name, const Tensor& x) const {
  return at::linear(x, weight(name + ".weight"), weight(name + ".bias"));
}

Tensor ReferenceModel::norm(const std::string& owner, const Tensor& x, const Tensor& languages) const {
  const auto row = [&](const std::string& name) {
    const Tensor& table = weight(owner + name);
    return model_.config().language_norm() ? table.index_select(0, languages).unsqueeze(1) : table;
  };
  return at::layer_norm(x, {x.size(-1)}).mul(row(".norm.gain")).add(row(".norm.bias"));
}

Tensor ReferenceModel::attention(const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& visible) const {
  const int heads = model_.config().heads();
  const auto split = [&](const Tensor& x) { return x.reshape({x.size(0), x.size(1), heads, -1}).transpose(1, 2); };
  const Tensor scores = split(q).matmul(split(k).transpose(2, 3)).div(std::sqrt(split(q).size(3)));
  return scores.masked_fill(visible.logical_not().unsqueeze(1), -1e30)
      .softmax(-1)
      .matmul(split(v))
      .transpose(1, 2)
      .flatten(2);
}

Tensor ReferenceModel::stack(const std::string& name, int depth, const Padded& input, const Padded* source,
                             const Tensor& memory) const {
  const ModelConfig& config = model_.config();
  const bool pre = config.norm() == ModelConfig::NORM_PRE;
  const int half = config.width() / 2;
  const int64_t length = input.tokens.size(1);
  const Tensor places = at::arange(length, at::kDouble).unsqueeze(1);
  const Tensor angles = places.mul(at::arange(half, at::kDouble).mul(-std::log(10000.0) / (half - 1)).exp());
  const Tensor& table = weight(source != nullptr && !config.tied_embeddings() ? "target_embedding" : "embedding");
  Tensor x = table.index_select(0, input.tokens.clamp_min(0).flatten()).view({-1, length, config.width()});
  x = x.mul(input.tokens.ge(0).unsqueeze(2))
          .mul(std::sqrt(config.width()))
          .add(at::cat({angles.sin(), angles.cos()}, 1));
  if (source == nullptr && config.source_factor()) {
    const Tensor factors = weight("source_factor").index_select(0, upload(input.own_languages, at::kCPU));
    x = x.add(factors.unsqueeze(1), std::sqrt(config.width()));
  }

  const auto normed = [&](const std::string& owner, const Tensor& y) { return norm(owner, y, input.languages); };
  const auto sublayer = [&](const std::string& at, const std::function<Tensor(const Tensor&)>& f) {
    x = pre ? x.add(f(normed(at, x))) : normed(at, x.add(f(x)));
  };
  const Tensor visible = source != nullptr ? places.ge(places.t()).unsqueeze(0) : input.real.unsqueeze(1);
  const bool merged = source != nullptr && config.merged_attention();
  std::vector<Tensor> history{x};
  for (int i = 0; i < depth; ++i) {
    const std::string layer = fmt::format("{}.{}", name, i);
    if (const std::string at = layer + ".self_attention"; !merged) {
      sublayer(at, [&](const Tensor& y) {
        const auto parts = linear(at + ".query_key_value", y).chunk(3, -1);
        return linear(at + ".output", attention(parts[0], parts[1], parts[2], visible));
      });
    }
    if (const std::string at = layer + ".source_attention"; source != nullptr) {
      sublayer(at, [&](const Tensor& y) {
        const auto parts = merged ? std::vector{linear(at + ".key", memory), linear(at + ".value", memory)}
                                  : linear(at + ".key_value", memory).chunk(2, -1);
        const Tensor context = attention(linear(at + ".query", y), parts[0], parts[1], source->real.unsqueeze(1));
        return linear(at + ".output",
                      merged ? context.add(linear(at + ".value", y).cumsum(1).div(places.add(1))) : context);
      });
    }
    const std::string at = layer + ".feed_forward";
    sublayer(at, [&](const Tensor& y) { return linear(at + ".contract", linear(at + ".expand", y).relu()); });
    if (!config.dlcl()) continue;
    history.push_back(pre ? normed(layer + ".mix", x) : x);
    x = at::zeros_like(x);
    for (int k = 0; k < std::ssize(history); ++k) x = x.add(history[k].mul(weight(layer + ".mix.weights")[k]));
    if (!pre) x = normed(layer + ".mix", x);
  }
  return pre ? normed(name, x) : x;
}

Tensor ReferenceModel::log_probabilities(std::span<const Example> examples) const {
  const Vocabulary& vocabulary = model_.vocabulary();
  const ModelConfig& config = model_.config();
  std::vector<Tokens> sources;
  std::vector<Tokens> inputs;
  std::vector<int64_t> targets;
  const Tensor barred =
      at::full({std::ssize(examples), 1, vocabulary.pieces()}, config.language_vocabulary(), at::kBool);
  for (const Example& example : examples) {
    const Language language = example.source.target_language;
    barred[std::ssize(targets)].index_fill_(1, upload(vocabulary.language_pieces(language), at::kCPU).to(at::kLong),
                                            false);
    targets.push_back(language);
    sources.push_back({vocabulary.pieces() + language});
    std::ranges::copy(example.source.tokens, std::back_inserter(sources.back()));
    sources.back().push_back(vocabulary.end_of_sentence());
    inputs.push_back({-1});
    std::ranges::copy(example.target, std::back_inserter(inputs.back()));
  }
  Padded source(sources, upload(targets, at::kCPU));
  for (const Example& example : examples) source.own_languages.push_back(example.source.language);
  Tensor memory = stack("encoder", config.encoder_layers(), source, nullptr, {});
  if (config.language_map()) memory = memory.bmm(weight("language_map").index_select(0, source.languages));
  const Tensor states = stack("decoder", config.decoder_layers(), Padded(inputs, source.languages), &source, memory);
  const Tensor table =
      weight(config.tied_embeddings() ? "embedding" : "target_embedding").narrow(0, 0, vocabulary.pieces());
  return at::linear(states, table).masked_fill(barred, -INFINITY).log_softmax(-1);
}

Tensor ReferenceModel::losses(std::span<const Example> examples, double smoothing) const {
  const Tensor all = log_probabilities(examples);
  std::vector<Tensor> result;
  for (int64_t i = 0; i < std::ssize(examples); ++i) {
    Tokens references = examples[i].target;
    references.push_back(model_.vocabulary().end_of_sentence());
    const Tensor rows = all[i].narrow(0, 0, std::ssize(references));
    const Tensor allowed = rows.isfinite();
    const Tensor wanted = allowed.to(at::kDouble)
                              .mul(smoothing)
                              .div(allowed.sum(1, true).sub(1))
                              .scatter(1, upload(references, at::kCPU).to(at::kLong).unsqueeze(1), 1 - smoothing);
    result.push_back(rows.masked_fill(allowed.logical_not(), 0).mul(wanted).sum(1).neg());
  }
  return at::cat(result);
}

std::unique_ptr<Transformer> random_model(const std::vector<std::string>& overrides, const Compute& compute) {
  auto model = std::make_unique<Transformer>(toy_config(overrides).model(), toy_corpus().vocabulary(), compute);
  Parameters& parameters = model->parameters();
  parameters.allocate_gradients();
  parameters.initialize(1);
  std::vector<float> noise(parameters.values().numel());
  for (size_t i = 0; i < noise.size(); ++i) noise[i] = static_cast<float>(RandomKey(i).uniform() - 0.5) / 5;
  parameters.values().add_(upload(noise, compute.device));
  parameters.refresh();
  return model;
}

std::vector<Example> random_examples(const Transformer& model, int count, uint64_t seed) {
  std::vector<Example> examples;
  for (int i = 0; i < count; ++i) {
    const RandomKey key = RandomKey(seed).with(i);
    const Language language = 1 + i * 3 / count;
    const std::span<const Token> pieces = model.vocabulary().language_pieces(language);
    const auto sentence = [&](RandomKey side) {
      Tokens tokens(1 + side.below(19));
      for (size_t j = 0; j < tokens.size(); ++j) tokens[j] = pieces[pieces.size() - 1 - side.with(j).below(20)];
      return tokens;
    };
    examples.push_back(
        make_example(model, {sentence(key.with(0)), language, key.bits(), i % 4}, sentence(key.with(1))));
  }
  return examples;
}

}  // namespace gourmet::testing
