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
  bool causal = false;
  Tensor places;
  /// [sentences, 1 or longest, width], for all rows; and [sentences, width], for the first.
  std::vector<Tensor> added;
  Tensor first;
  /// What its encoder has made of it.
  Tensor states;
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

Tensor ReferenceModel::stack(const std::string& name, const Padded& input, std::span<const Padded> sources) const {
  const ModelConfig& config = model_.config();
  const bool pre = config.norm() == ModelConfig::NORM_PRE;
  const bool decodes = name == "decoder";
  const bool infers = name == "latent.encoder";
  const int depth = decodes                      ? config.decoder_layers()
                    : name.starts_with("latent") ? config.latent_layers()
                                                 : config.encoder_layers();
  const int half = config.width() / 2;
  const int64_t length = input.tokens.size(1);
  const Tensor places = at::arange(length, at::kDouble).unsqueeze(1);
  const Tensor angles = (input.places.defined() ? input.places.unsqueeze(1) : places)
                            .mul(at::arange(half, at::kDouble).mul(-std::log(10000.0) / (half - 1)).exp());
  const Tensor& table = weight(decodes && !config.tied_embeddings() ? "target_embedding" : "embedding");
  Tensor x = (infers ? table.detach() : table)
                 .index_select(0, input.tokens.clamp_min(0).flatten())
                 .view({-1, length, config.width()});
  x = x.mul(input.tokens.ge(0).unsqueeze(2))
          .mul(std::sqrt(config.width()))
          .add(at::cat({angles.sin(), angles.cos()}, 1));
  for (const Tensor& factors : input.added) x = x.add(factors, std::sqrt(config.width()));
  if (input.first.defined()) x = x.add(input.first.unsqueeze(1).mul(places.eq(0)));

  const auto normed = [&](const std::string& owner, const Tensor& y) { return norm(owner, y, input.languages); };
  const auto sublayer = [&](const std::string& at, const std::function<Tensor(const Tensor&)>& f) {
    x = pre ? x.add(f(normed(at, x))) : normed(at, x.add(f(x)));
  };
  const Tensor visible = input.causal ? places.ge(places.t()).unsqueeze(0) : input.real.unsqueeze(1);
  const bool merged = decodes && config.merged_attention();
  std::vector<Tensor> history{x};
  for (int i = 0; i < depth; ++i) {
    const std::string layer = fmt::format("{}.{}", name, i);
    if (const std::string at = layer + ".self_attention"; !merged) {
      sublayer(at, [&](const Tensor& y) {
        const auto parts = linear(at + ".query_key_value", y).chunk(3, -1);
        return linear(at + ".output", attention(parts[0], parts[1], parts[2], visible));
      });
    }
    const auto mean = [&](const Tensor& y) {
      return linear(layer + ".source_attention.value", y).cumsum(1).div(places.add(1));
    };
    if (const std::string at = layer + ".source_attention"; merged && sources.empty())
      sublayer(at, [&](const Tensor& y) { return linear(at + ".output", mean(y)); });
    for (const Padded& source : sources) {
      const bool is_first = &source == sources.data();
      const std::string at = layer + (is_first ? ".source_attention" : ".second_attention");
      sublayer(at, [&](const Tensor& y) {
        const auto parts = merged && is_first
                               ? std::vector{linear(at + ".key", source.states), linear(at + ".value", source.states)}
                               : linear(at + ".key_value", source.states).chunk(2, -1);
        const Tensor context = attention(linear(at + ".query", y), parts[0], parts[1], source.real.unsqueeze(1));
        return linear(at + ".output", merged && is_first ? context.add(mean(y)) : context);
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

Tokens ReferenceModel::framed(const Tokens& pieces, Language target) const {
  Tokens tokens{model_.vocabulary().pieces() + target};
  std::ranges::copy(pieces, std::back_inserter(tokens));
  tokens.push_back(model_.vocabulary().end_of_sentence());
  return tokens;
}

Tensor ReferenceModel::read(const std::string& name, const Text& text) const {
  Padded input({text.tokens}, upload(std::vector<int64_t>{text.language}, at::kCPU));
  input.causal = text.causal;
  if (!text.places.empty()) input.places = upload(text.places, at::kCPU);
  if (text.first.defined()) input.first = text.first.unsqueeze(0);
  return stack(name, input)[0];
}

ReferenceModel::Pass ReferenceModel::pass(std::span<const Example> examples, const Tensor& latent) const {
  const ModelConfig& config = model_.config();
  std::vector<Tokens> firsts;
  std::vector<Tokens> seconds;
  std::vector<Tokens> inputs;
  std::vector<int64_t> own_languages;
  std::vector<int64_t> targets;
  for (const auto& [source, target, unused] : examples) {
    own_languages.push_back(source.language);
    targets.push_back(source.target_language);
    firsts.push_back(framed(source.tokens, source.target_language));
    seconds.push_back(framed(source.second, source.target_language));
    std::ranges::copy(target, std::back_inserter(inputs.emplace_back(1, -1)));
  }
  const Tensor languages = upload(targets, at::kCPU);
  std::vector<Padded> sources{{firsts, languages}};
  Padded& first = sources[0];
  Padded input(inputs, languages);
  input.causal = true;
  if (config.source_factor())
    first.added.push_back(weight("source_factor").index_select(0, upload(own_languages, at::kCPU)).unsqueeze(1));
  if (config.terms() != ModelConfig::TERMS_NONE) {
    const Tensor roles = at::zeros({first.tokens.size(0), first.tokens.size(1), 2}, at::kDouble);
    for (int64_t i = 0; i < std::ssize(examples); ++i) {
      for (int64_t row = 1; const TermRole role : examples[i].source.roles) {
        if (role != TermRole::none) roles[i][row][role == TermRole::term ? 0 : 1].fill_(1);
        ++row;
      }
    }
    first.added.push_back(roles.matmul(weight("term_factor")));
  }
  if (latent.defined()) {
    first.first = linear("latent.to_encoder", latent);
    input.first = linear("latent.to_decoder", latent);
  }
  first.states = stack("encoder", first);
  if (config.language_map()) first.states = first.states.bmm(weight("language_map").index_select(0, languages));
  if (config.second_source()) {
    Padded& second = sources.emplace_back(seconds, languages);
    second.states = stack("second_encoder", second);
  }
  return {sources[0].states, stack("decoder", input, sources)};
}

Tensor ReferenceModel::predictions(const Tensor& states, Language language) const {
  const Vocabulary& vocabulary = model_.vocabulary();
  const ModelConfig& config = model_.config();
  const Tensor barred =
      at::full({vocabulary.pieces()}, config.language_vocabulary(), at::kBool)
          .index_fill_(0, upload(vocabulary.language_pieces(language), at::kCPU).to(at::kLong), false);
  const auto of_pieces = [&](const std::string& name) { return weight(name).narrow(0, 0, vocabulary.pieces()); };
  return at::linear(states, of_pieces(config.tied_embeddings() ? "embedding" : "target_embedding"),
                    config.output_bias() ? of_pieces("output_bias") : Tensor())
      .masked_fill(barred, -INFINITY)
      .log_softmax(-1);
}

Tensor ReferenceModel::log_probabilities(std::span<const Example> examples, const Tensor& latent) const {
  std::vector<Tensor> all = pass(examples, latent).states.split(1);
  for (size_t i = 0; i < all.size(); ++i) all[i] = predictions(all[i], examples[i].source.target_language);
  return at::cat(all);
}

double gradient_error(const Transformer& model, const ReferenceModel& reference) {
  const double least = 1e-3 * model.parameters().gradients().norm().item<double>();
  double worst = 0;
  for (const Parameter* parameter : model.parameters().all()) {
    const Tensor& wanted = reference.weight(parameter->name).grad();
    const Tensor actual = parameter->gradient.to(at::kCPU, at::kDouble);
    // Softmax ignores a shift of all keys, so some gradients are zero but for rounding.
    const double size = (wanted.defined() ? wanted.norm().item<double>() : 0) + least;
    worst = std::max((wanted.defined() ? actual.sub(wanted) : actual).norm().item<double>() / size, worst);
  }
  return worst;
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
    Source& source = examples.back().source;
    if (model.config().second_source() && i % 5 > 0) source.second = sentence(key.with(2));
    for (size_t j = 0; model.config().terms() != ModelConfig::TERMS_NONE && j < source.tokens.size(); ++j)
      source.roles.push_back(
          std::array{TermRole::none, TermRole::term, TermRole::translation}.at(key.with(j).below(3)));
    // Runs of the target, so that some are begun, finished and repeated.
    const Tokens& target = examples.back().target;
    for (int j = 0; model.config().lexicon() != ModelConfig::LEXICON_NONE && j < i % 5; ++j) {
      const RandomKey own = key.with("suggestion").with(j);
      const auto begin = static_cast<int>(own.below(source.tokens.size()));
      const auto first = target.begin() + static_cast<int>(own.with(1).below(target.size()));
      source.suggestions.push_back({begin, std::min(begin + 2, static_cast<int>(source.tokens.size())),
                                    Tokens(first, first + std::min<int64_t>(1 + j, target.end() - first)),
                                    0.2F * static_cast<float>(1 + j)});
    }
  }
  return examples;
}

}  // namespace gourmet::testing
