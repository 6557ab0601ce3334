#include <ATen/ops/linspace.h>
#include <ATen/ops/softplus.h>

#include <numbers>

#include "data/noise.h"
#include "models/aids/latent.h"
#include "models/objectives/reinforce.h"
#include "models/search/translator.h"
#include "tests/models/reference.h"
#include "tests/support/devices.h"
#include "tests/support/toy_corpus.h"

namespace gourmet::testing {
namespace {

/// Minus the log-probability of these answers, one for each row; a negative one is none.
Tensor surprise(const Tensor& predictions, const Tokens& answers) {
  Tensor sum = at::zeros({}, at::kDouble);
  for (int64_t row = 0; row < std::ssize(answers); ++row) {
    if (answers[row] >= 0) sum = sum.sub(predictions[row][answers[row]]);
  }
  return sum;
}

Tokens ended(Tokens tokens) {
  tokens.push_back(toy_corpus().vocabulary().end_of_sentence());
  return tokens;
}

Tokens started(Tokens tokens) {
  tokens.insert(tokens.begin(), kNoToken);
  return tokens;
}

Tensor text_predictions(const ReferenceModel& reference, const Tokens& text, Language language) {
  return reference.predictions(reference.read("decoder", {started(text), language, true}), language);
}

/// Each method against its formula, written out for one sentence at a time, on every device and number type.
class Method : public ::testing::TestWithParam<std::tuple<std::vector<std::string>, at::DeviceType, at::ScalarType>> {
 protected:
  void SetUp() override {
    GOURMET_SKIP_WITHOUT(std::get<1>(GetParam()));
    exact = std::get<2>(GetParam()) == at::kFloat;
  }

  std::unique_ptr<Transformer> make(const std::string& options) const {
    std::vector<std::string> overrides = std::get<0>(GetParam());
    overrides.push_back("model={dropout: 0, " + options + "}");
    return random_model(overrides, compute_on(std::get<1>(GetParam()), std::get<2>(GetParam())));
  }

  void use(const std::string& options) {
    model = make(options);
    examples = random_examples(*model, 9);
  }

  /// With and without recomputation, and in two micro-batches.
  void expect(const Objective& objective, const std::function<Tensor(const ReferenceModel&, const Example&)>& formula) {
    const ReferenceModel reference(*model);
    Tensor wanted = at::zeros({}, at::kDouble);
    for (const Example& example : examples) wanted = wanted.add(formula(reference, example));
    wanted.backward();
    for (const bool recomputes : {false, true}) {
      model->set_recomputes(recomputes);
      model->parameters().gradients().zero_();
      double loss = 0;
      for (const auto part : {std::span(examples).first(4), std::span(examples).subspan(4)})
        loss += MicroBatch::of(*model, part, objective, Mode::training)
                    ->losses()
                    .select(1, 0)
                    .sum(at::kDouble)
                    .item<double>();
      EXPECT_NEAR(loss / wanted.item<double>(), 1, exact ? 1e-5 : 2e-2);
      EXPECT_LT(gradient_error(*model, reference), exact ? 1e-3 : 0.4);
    }
  }

  bool exact = true;
  std::unique_ptr<Transformer> model;
  std::vector<Example> examples;
};

TEST_P(Method, TheDecoderIsALanguageModel) {
  use("");
  expect({.kind = Objective::Kind::decoder_text}, [](const ReferenceModel& reference, const Example& example) {
    return surprise(text_predictions(reference, example.target, example.source.target_language), ended(example.target));
  });
}

TEST_P(Method, TheDecoderIsAClozeModel) {
  use("merged_attention: false");
  expect({.kind = Objective::Kind::decoder_text, .mask = 0.3}, [&](const ReferenceModel& reference,
                                                                   const Example& example) {
    Tokens text = example.target;
    const Tokens answers = mask_pieces(text, 0.3, model->vocabulary(), RandomKey(example.source.key).with("mask"));
    const Language language = example.source.target_language;
    return surprise(reference.predictions(reference.read("decoder", {started(text), language}), language),
                    started(answers));
  });
}

TEST_P(Method, TheEncoderIsALanguageModel) {
  use("");
  for (Example& example : examples) example.target.clear();
  expect({.kind = Objective::Kind::encoder_text}, [&](const ReferenceModel& reference, const Example& example) {
    const Source& source = example.source;
    const Tokens text = model->output().spell(source.tokens, source.language);
    const Tensor states =
        reference.read("encoder", {reference.framed(text, source.target_language), source.target_language, true});
    return surprise(reference.predictions(states, source.language), ended(text));
  });
}

TEST_P(Method, TheEncoderFillsInAPairWhosePositionsRestart) {
  use("");
  expect({.kind = Objective::Kind::encoder_text, .mask = 0.3}, [&](const ReferenceModel& reference,
                                                                   const Example& example) {
    const Source& source = example.source;
    std::array sides{model->output().spell(source.tokens, source.language), example.target};
    const std::array languages{source.language, source.target_language};
    const std::array keys{RandomKey(source.key), RandomKey(source.key).with(1)};
    ReferenceModel::Text text{.language = source.target_language};
    std::array<Tokens, 2> answers;
    for (const int side : {0, 1}) {
      answers.at(side) = started(mask_pieces(sides.at(side), 0.3, model->vocabulary(), keys.at(side).with("mask")));
      for (int place = 0; const Token token : reference.framed(sides.at(side), languages.at(1 - side))) {
        text.tokens.push_back(token);
        text.places.push_back(place++);
      }
    }
    const Tensor states = reference.read("encoder", text);
    return surprise(reference.predictions(states, languages[0]), answers[0])
        .add(surprise(reference.predictions(states.slice(0, std::ssize(sides[0]) + 2), languages[1]), answers[1]));
  });
}

TEST_P(Method, ThePriorAndPostNormFollowTheirFormulas) {
  for (const bool fused : {false, true}) {
    use(fused ? "fusion: true" : "");
    const LanguageModel language_model(make("width: 16"), *model);
    const ReferenceModel other(language_model.model());
    expect({.language_model = &language_model, .prior = 0.4, .temperature = 2}, [&](const ReferenceModel& reference,
                                                                                    const Example& example) {
      const auto finite = [](const Tensor& x) { return x.clamp_min(-1e4); };
      const Tensor prior = finite(text_predictions(other, example.target, example.source.target_language).detach());
      Tensor own = finite(reference.log_probabilities({&example, 1})[0]);
      if (fused) own = own.add(prior).log_softmax(1);
      const Tensor wanted = prior.div(2).softmax(1);
      const Tensor divergence = wanted.mul(prior.div(2).log_softmax(1).sub(own.div(2).log_softmax(1))).sum();
      return surprise(own, ended(example.target)).add(divergence, 0.4 * 4);
    });
  }
}

Gaussians posterior_of(const ReferenceModel& reference, const Tokens& text, Language language) {
  const Tensor state = reference.read("latent.encoder", {reference.framed(text, language), language}).narrow(0, 0, 1);
  const auto network = [&](const std::string& name) {
    return reference.linear(name + ".output", reference.linear(name + ".hidden", state).relu());
  };
  return {network("latent.mean"), at::softplus(network("latent.deviation")).add(1e-4)};
}

Tensor density(const Gaussians& q, const Tensor& z) {
  return z.sub(q.mean)
      .div(q.deviation)
      .square()
      .mul(-0.5)
      .exp()
      .div(q.deviation.mul(std::sqrt(2 * std::numbers::pi)))
      .prod(1);
}

/// -log p(x | z) - log p(y | x, z)
Tensor surprise_given(const ReferenceModel& reference, const Example& example, const Tensor& z,
                      const OutputLayer& output) {
  const Source& source = example.source;
  const Tokens text = output.spell(source.tokens, source.language);
  const Tensor states = reference.read("latent.source_model", {reference.framed(text, source.language),
                                                               source.language,
                                                               true,
                                                               {},
                                                               reference.linear("latent.to_source_model", z[0])});
  return surprise(reference.predictions(states, source.language), ended(text))
      .add(surprise(reference.log_probabilities({&example, 1}, z)[0], ended(example.target)));
}

TEST_P(Method, TheLatentBoundFollowsItsFormula) {
  use("latent: 3");
  for (const bool both : {false, true}) {
    expect({.kl = {0.7, both ? 0.8 : 0}, .infers_from_both = both},
           [&](const ReferenceModel& reference, const Example& example) {
             const auto draw = [&](const Gaussians& q, const char* purpose) {
               return q.mean.add(q.deviation.mul(
                   Gaussians{at::zeros({1, 3}), at::zeros({1, 3}).add(1)}.sample({&example.source.key, 1}, purpose)));
             };
             const Gaussians a = posterior_of(reference, example.source.tokens, example.source.language);
             const Gaussians b = posterior_of(reference, example.target, example.source.target_language);
             const Tensor total = a.deviation.square().add(b.deviation.square());
             const Gaussians q =
                 !both ? a
                       : Gaussians{a.mean.mul(b.deviation.square()).add(b.mean.mul(a.deviation.square())).div(total),
                                   a.deviation.mul(b.deviation).div(total.sqrt())};
             const Tensor divergence =
                 q.deviation.square().add(q.mean.square()).sub(1).sub(q.deviation.square().log()).sum().div(2);
             const auto to_middle = [&](const Gaussians& own, const Tensor& z) {
               return density(own, z).div(density(a, z).add(density(b, z)).div(2)).log().sum();
             };
             return surprise_given(reference, example, draw(q, "latent"), model->output())
                 .add(divergence.clamp_min(both ? 0.8 : 0), 0.7)
                 .add(to_middle(a, draw(a, "first")).add(to_middle(b, draw(b, "second"))), both ? 0.25 : 0);
           });
  }
}

/// What a suggestion offers after these pieces, and of what kind that is.
std::pair<Token, int> offer_after(const Tokens& pieces, std::span<const Token> written) {
  size_t begun = 0;
  bool finished = false;
  for (const Token token : written) {
    begun = token == pieces[begun] ? begun + 1 : static_cast<size_t>(token == pieces[0]);
    if (begun == pieces.size()) {
      finished = true;
      begun = 0;
    }
  }
  return {pieces[begun], begun > 0 ? 1 : 2 * static_cast<int>(finished)};
}

TEST_P(Method, TheLexiconBiasFollowsItsFormula) {
  use("lexicon: bias");
  expect({}, [](const ReferenceModel& reference, const Example& example) {
    const auto [encoded, states] = reference.pass({&example, 1});
    const Tensor attention = reference.linear("lexicon.query", states[0])
                                 .mm(reference.linear("lexicon.key", encoded[0]).t())
                                 .div(8)
                                 .softmax(1);
    const Tensor own = reference.predictions(states[0], example.source.target_language);
    const Tensor lexical = at::zeros_like(own);
    for (int64_t row = 0; row < own.size(0); ++row) {
      for (const auto& [begin, end, pieces, probability] : example.source.suggestions)
        lexical[row][offer_after(pieces, std::span(example.target).first(row)).first].add_(
            attention[row].slice(0, begin + 1, end + 1).sum(), probability);
    }
    return surprise(own.add(lexical.add(0.001).log()).log_softmax(1), ended(example.target));
  });
}

TEST_P(Method, TheLexiconMemoryFollowsItsFormula) {
  use("lexicon: memory, tied_embeddings: true");
  expect({}, [&](const ReferenceModel& reference, const Example& example) {
    const auto [encoded, states] = reference.pass({&example, 1});
    const Tensor own = reference.predictions(states[0], example.source.target_language);
    const Tensor table = reference.weight("embedding").detach().mul(std::sqrt(model->config().width()));
    Tensor loss = at::zeros({}, at::kDouble);
    for (int64_t row = 0; const Token answer : ended(example.target)) {
      const Tensor query = reference.linear("lexicon.query", states[0][row]);
      const Tensor gate = query[68].add(query[69].mul(own[row].max().detach())).exp();
      Tensor all = at::zeros({}, at::kDouble);
      Tensor right = all;
      for (const auto& [begin, end, pieces, probability] : example.source.suggestions) {
        const auto [piece, kind] = offer_after(pieces, std::span(example.target).first(row));
        const Tensor key =
            reference.linear("lexicon.key", encoded[0][begin + 1].add(encoded[0][end]).div(2))
                .add(reference.linear("lexicon.entry", table.index_select(0, upload(pieces, at::kCPU)).mean(0)));
        const Tensor weight = query.slice(0, 0, 64)
                                  .dot(key)
                                  .div(8)
                                  .add(query[64 + kind])
                                  .add(query[67].sigmoid().mul(own[row][piece].detach()))
                                  .exp()
                                  .mul(probability);
        all = all.add(weight);
        if (piece == answer) right = right.add(weight);
      }
      loss = loss.sub(gate.mul(own[row++][answer].exp()).add(right).div(gate.add(all)).log());
      if (right.item<double>() > 0) loss = loss.sub(right.div(all).log());
    }
    return loss;
  });
}

TEST_P(Method, SearchScoresWhatTrainingScores) {
  for (const std::string options :
       {"lexicon: bias, latent: 3, terms: append", "lexicon: memory, second_source: true, fusion: true", ""}) {
    use(options);
    const LanguageModel language_model(make("width: 16"), *model);
    const std::optional<double> weight = options.empty() ? std::optional(0.3) : std::nullopt;
    std::vector<Source> sources;
    for (Example& example : examples) {
      if (sources.size() % 2 == 0) example.source.required = {{{example.target[0]}}};
      sources.push_back(example.source);
    }
    const auto translations = Translator(*model, {.search = {.width = 3, .min_length = 7},
                                                  .max_length = 7,
                                                  .language_model = &language_model,
                                                  .language_model_weight = weight})
                                  .translate(sources);
    for (size_t i = 0; i < sources.size(); ++i) {
      const Example found{sources[i], translations[i].tokens};
      const auto score = [&](const Transformer& scorer, const Objective& objective) {
        return -MicroBatch::of(scorer, {&found, 1}, objective, Mode::inference)
                    ->losses()
                    .select(1, 1)
                    .slice(0, 0, 7)
                    .sum()
                    .item<double>();
      };
      const double wanted =
          std::lerp(score(*model, {.language_model = &language_model}),
                    score(language_model.model(), {.kind = Objective::Kind::decoder_text}), weight.value_or(0));
      EXPECT_NEAR(translations[i].log_probability, wanted, exact ? 1e-3 : 1.0) << options;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    , Method,
    on_every_device(::testing::Values(std::vector<std::string>{"model.width=32"},
                                      std::vector<std::string>{
                                          "model={norm: post, merged_attention: true, language_vocabulary: false}",
                                          "model={tied_embeddings: false, output_bias: true}"})),
    kNameByDevice);

TEST(Latent, TheMeanLossIsTheBoundByQuadratureAndTheEvidenceIsAboveIt) {
  constexpr int kSamples = 4000;
  const auto model = random_model({"model={dropout: 0, latent: 1}"});
  const Example example = random_examples(*model, 1).at(0);
  std::vector<Example> copies(kSamples, {{{example.source.tokens[0]}, 1, 0, 1}, {example.target[0]}});
  for (int i = 0; i < kSamples; ++i) copies[i].source.key = i;
  const double loss =
      translation_loss(*model, copies, 0, Mode::training).select(1, 0).sum(at::kDouble).item<double>() / kSamples;

  const at::NoGradGuard no_gradients;
  const ReferenceModel reference(*model);
  const Tensor grid = at::linspace(-7, 7, 141, at::kDouble).unsqueeze(1);
  const Tensor q = density(posterior_of(reference, copies[0].source.tokens, 1), grid).mul(0.1);
  const Tensor joint = density({at::zeros({1, 1}), at::zeros({1, 1}).add(1)}, grid).mul(0.1).log();
  for (int i = 0; i < grid.size(0); ++i)
    joint[i].sub_(surprise_given(reference, copies[0], grid.narrow(0, i, 1), model->output()));
  EXPECT_NEAR(-loss, q.mul(joint.sub(q.add(1e-300).log())).sum().item<double>(), 0.05);
  EXPECT_LT(-loss, joint.logsumexp(0).item<double>());
}

TEST(Latent, TheProductAndTheJensenShannonTermAgreeWithQuadrature) {
  constexpr int kSamples = 20000;
  const auto gaussian = [](double mean, double deviation, int rows) {
    return Gaussians{at::zeros({rows, 1}).add(mean), at::zeros({rows, 1}).add(deviation)};
  };
  const Tensor grid = at::linspace(-12, 12, 2401, at::kDouble).unsqueeze(1);
  const Tensor a = density(gaussian(-1, 0.7, 1), grid).mul(0.01);
  const Tensor b = density(gaussian(0.5, 1.5, 1), grid).mul(0.01);
  EXPECT_LT(relative_error(density(product_of(gaussian(-1, 0.7, 1), gaussian(0.5, 1.5, 1)), grid).mul(0.01),
                           a.mul(b).div(a.mul(b).sum())),
            1e-5);
  const Tensor middle = a.add(b).div(2);
  std::vector<uint64_t> keys(kSamples);
  std::iota(keys.begin(), keys.end(), 0);
  EXPECT_NEAR(jensen_shannon(gaussian(-1, 0.7, kSamples), gaussian(0.5, 1.5, kSamples), keys).mean().item<double>(),
              a.mul(a.div(middle).log()).add(b.mul(b.div(middle).log())).sum().item<double>() / 2, 0.01);
}

// A bias leaves two pieces and a likely end of sentence, so nearly all of q is on 31 sources.
TEST(ProbabilisticBackTranslation, TheExpectedGradientIsThatOfTheBoundByEnumeration) {
  const std::vector<std::string> options{"model={dropout: 0, language_vocabulary: false, output_bias: true}"};
  const auto model = random_model(options);
  const Tensor& bias = model->layers().output_bias->value;
  bias.fill_(-40).slice(0, 400, 402).zero_();
  bias[model->vocabulary().end_of_sentence()].fill_(4);
  const LanguageModel language_model(random_model({options[0], "model.width=16"}), *model);
  std::vector<Tokens> sources{{}};
  for (size_t i = 0; sources[i].size() < 4; ++i) {
    for (const Token piece : {400, 401}) sources.emplace_back(Tokens(sources[i])).push_back(piece);
  }
  const Tokens target{401, 400};
  const auto forward = [&](const Tokens& source) { return Example{{source, 1}, target}; };
  const auto backward = [&](const Tokens& source) { return Example{{target, 0}, source}; };

  const ReferenceModel reference(*model);
  const ReferenceModel prior(language_model.model());
  const auto surprise_of = [&](const Example& one) {
    return surprise(reference.log_probabilities({&one, 1})[0], ended(one.target));
  };
  Tensor loss = at::zeros({}, at::kDouble);
  std::vector<float> chances;
  for (const Tokens& source : sources) {
    const Tensor own = surprise_of(backward(source));
    const Tensor divergence = surprise(text_predictions(prior, source, 0), ended(source)).detach().sub(own);
    loss = loss.add(own.neg().exp().mul(surprise_of(forward(source)).add(divergence, 0.6)));
    chances.push_back(own.neg().exp().item<float>());
  }
  ASSERT_GT(std::reduce(chances.begin(), chances.end()), 0.9999);
  ASSERT_LT(std::ranges::max(chances), 0.99);
  loss.backward();

  std::vector<Example> forwards;
  std::vector<Example> backwards;
  for (size_t both = 0; both < sources.size() * sources.size(); ++both) {
    const std::array drawn{both / sources.size(), both % sources.size()};
    for (const size_t i : drawn) {
      forwards.push_back(forward(sources[i]));
      forwards.back().weight = chances[drawn[0]] * chances[drawn[1]] / 2;
      backwards.push_back(backward(sources[i]));
    }
  }
  set_advantages(*model, forwards, backwards, 2, 1, {.language_model = &language_model, .kl = {0.6}}, 1000);
  for (size_t i = 0; i < forwards.size(); ++i) backwards[i].weight *= forwards[i].weight;
  for (const auto& examples : {forwards, backwards})
    MicroBatch::of(*model, examples, {.kind = Objective::Kind::reinforce}, Mode::training)->losses();
  EXPECT_LT(gradient_error(*model, reference), 0.01);

  // Within the free bits, only the forward model rewards a sample.
  set_advantages(*model, forwards, backwards, 2, 1, {.language_model = &language_model, .kl = {0.6, 1e6}}, 1000);
  EXPECT_NEAR(backwards[2].weight, surprise_of(forwards[3]).sub(surprise_of(forwards[2])).item<double>(), 1e-3);
}

}  // namespace
}  // namespace gourmet::testing
