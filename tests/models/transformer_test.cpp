#include "models/kernels/embedding.h"
#include "models/search/translator.h"
#include "tests/models/reference.h"
#include "tests/support/devices.h"
#include "tests/support/toy_corpus.h"

namespace gourmet::testing {
namespace {

using Overrides = std::vector<std::string>;

/// Under a sanitizer, oneDNN has its reference products, which round differently.
constexpr double kExactGradient = kSanitized ? 1e-3 : 1e-4;

/// One body for every architecture, device and number type.
class EveryModel : public ::testing::TestWithParam<std::tuple<Overrides, at::DeviceType, at::ScalarType>> {
 protected:
  void SetUp() override {
    const auto& [overrides, device, type] = GetParam();
    GOURMET_SKIP_WITHOUT(device);
    exact = type == at::kFloat;
    model = random_model(overrides, compute_on(device, type));
  }

  bool exact = true;
  std::unique_ptr<Transformer> model;
};

TEST_P(EveryModel, MatchesPlainPaddedAtenInValueAndGradient) {
  const std::vector<Example> examples = random_examples(*model, 24);
  const Tensor losses = translation_loss(*model, examples, 0.1, Mode::training);
  const ReferenceModel reference(*model);
  const Tensor expected = reference.losses(examples, 0.1);
  expected.sum().backward();
  EXPECT_LT(relative_error(losses.select(1, 0), expected), exact ? 1e-6 : 1e-2);
  EXPECT_LT(relative_error(losses.select(1, 1), reference.losses(examples, 0)), exact ? 1e-6 : 1e-2);
  for (const Parameter* parameter : model->parameters().all()) {
    // Softmax ignores a shift of all keys, so this gradient is zero and has no relative error.
    if (parameter->name.ends_with(".key.bias")) continue;
    EXPECT_LT(relative_error(parameter->gradient, reference.weight(parameter->name).grad()),
              exact ? kExactGradient : 0.25)
        << parameter->name;
  }
}

TEST_P(EveryModel, RecomputationGivesTheSameGradientAndReportsEachParameterOnce) {
  Overrides overrides = std::get<0>(GetParam());
  overrides.emplace_back("model={dropout: 0.2, attention_dropout: 0.2, activation_dropout: 0.2}");
  model = random_model(overrides, model->parameters().compute());
  const std::vector<Example> examples = random_examples(*model, 24);
  const Tensor losses = translation_loss(*model, examples, 0.1, Mode::training);
  const Tensor expected = model->parameters().gradients().clone();

  model->parameters().gradients().zero_();
  model->set_recomputes(true);
  std::vector<const Parameter*> complete;
  model->parameters().on_gradient = [&](const Parameter& parameter) { complete.push_back(&parameter); };
  EXPECT_TRUE(MicroBatch::of(*model, examples, {0.1}, Mode::training)->losses_eagerly().equal(losses));
  EXPECT_LT(relative_error(model->parameters().gradients(), expected), exact ? 1e-6 : 2e-2);
  EXPECT_THAT(complete, ::testing::UnorderedElementsAreArray(model->parameters().all()));
}

TEST_P(EveryModel, CachedDecodingMatchesAFullForwardPass) {
  std::vector<Source> sources;
  for (const Example& example : random_examples(*model, 7)) sources.push_back(example.source);
  const ReferenceModel reference(*model);
  for (const int width : {1, 3}) {
    const auto translations =
        Translator(*model, {.search = {.width = width, .min_length = 11}, .max_length = 11}).translate(sources);
    for (size_t i = 0; i < sources.size(); ++i) {
      const Tokens& tokens = translations[i].tokens;
      ASSERT_EQ(tokens.size(), 11);
      const Tensor rows =
          reference.log_probabilities(std::vector<Example>{{sources[i], tokens}})[0].narrow(0, 0, 11).detach();
      const Tensor picked = rows.gather(1, upload(tokens, at::kCPU).to(at::kLong).unsqueeze(1));
      EXPECT_NEAR(translations[i].log_probability, picked.sum().item<double>(), exact ? 1e-4 : 0.5);
      rows.select(1, model->vocabulary().end_of_sentence()).fill_(-INFINITY);
      if (width == 1 && exact) {
        EXPECT_LT(relative_error(picked.squeeze(1), rows.amax(1)), 1e-6);
      }
    }
  }
}

TEST_P(EveryModel, SamplesFollowTheReferenceAboveTheThresholdAndDependOnTheirKeysAlone) {
  constexpr int kSamples = 2000;
  const Example example = random_examples(*model, 1).at(0);
  std::vector<Source> sources(kSamples, example.source);
  for (int i = 0; i < kSamples; ++i) sources[i].key = i;
  const Tensor first = ReferenceModel(*model).log_probabilities({&example, 1})[0][0].detach().exp();
  first[model->vocabulary().end_of_sentence()].zero_();
  // Between the third likeliest piece and the fourth.
  const double third = std::get<0>(first.topk(4)).slice(0, 2).mean().item<double>();
  for (const double threshold : exact ? std::vector{0.0, third, 1.0} : std::vector{0.0}) {
    Translator translator(*model, {.search = {.width = 1}, .max_length = 1, .sample_above = threshold});
    const std::vector<Translation> samples = translator.translate(sources);
    std::vector<double> shares(first.numel());
    for (const Translation& sample : samples) shares[sample.tokens.at(0)] += 1.0 / kSamples;
    const Tensor wanted = first.mul(first.ge(first.max().clamp_max(threshold)));
    // Kolmogorov and Smirnov's bound, at about one in a million.
    EXPECT_LT(upload(shares, at::kCPU).sub(wanted.div(wanted.sum())).cumsum(0).abs().max().item<double>(),
              2.7 / std::sqrt(kSamples));
    if (!exact) continue;
    EXPECT_EQ(upload(shares, at::kCPU).masked_select(wanted.eq(0)).sum().item<double>(), 0);
    EXPECT_EQ(translator.translate({&sources[7], 1})[0].tokens, samples[7].tokens);
  }
}

INSTANTIATE_TEST_SUITE_P(, EveryModel,
                         on_every_device(::testing::Values(
                             Overrides{"model={dropout: 0, width: 64}"},
                             Overrides{"model={dropout: 0, norm: post, language_norm: false, language_map: false}",
                                       "model={language_vocabulary: false, tied_embeddings: false}"},
                             Overrides{"model={dropout: 0, merged_attention: true, dlcl: true, width: 30, heads: 3}",
                                       "model={source_factor: true, second_source: true, terms: append}"},
                             Overrides{
                                 "model={dropout: 0, norm: post, merged_attention: true, dlcl: true, width: 144}"})),
                         kNameByDevice);

const Overrides kAllDropout{"model={dropout: 0.2, attention_dropout: 0.2, activation_dropout: 0.2}"};

void expect_finite_differences(const Overrides& overrides) {
  const auto model = random_model(overrides);
  const std::vector<Example> examples = random_examples(*model, 6);
  const auto loss = [&] {
    return translation_loss(*model, examples, 0.1, Mode::training).select(1, 0).sum(at::kDouble).item<double>();
  };
  loss();
  const Tensor gradients = model->parameters().gradients().clone();
  for (const Parameter* parameter : model->parameters().all()) {
    constexpr double kStep = 3e-3;
    const Tensor gradient = gradients.narrow(0, parameter->offset, parameter->size()).view(parameter->shape);
    const auto slope = gradient.norm().item<double>();
    parameter->value.add_(gradient, kStep / slope);
    const double above = loss();
    parameter->value.add_(gradient, -2 * kStep / slope);
    const double below = loss();
    parameter->value.add_(gradient, kStep / slope);
    EXPECT_NEAR((above - below) / (2 * kStep), slope, 0.03 * slope + 0.02) << parameter->name;
  }
}

TEST(Dropout, GradientMatchesFiniteDifferences) { expect_finite_differences(kAllDropout); }

TEST(Transformer, SwishAndAnOutputBiasMatchFiniteDifferences) {
  expect_finite_differences(
      {kAllDropout[0], "model={activation: swish, output_bias: true, language_vocabulary: false}"});
}

TEST(Dropout, MicroBatchesDoNotChangeTheResult) {
  const auto model = random_model(kAllDropout);
  const std::vector<Example> examples = random_examples(*model, 90);
  const Tensor whole = translation_loss(*model, examples, 0.1, Mode::training);
  const Tensor expected = model->parameters().gradients().clone();
  EXPECT_GT(relative_error(translation_loss(*model, examples, 0.1, Mode::inference), whole), 0.01);
  for (const int tokens : {1, 100, 1000}) {
    model->parameters().gradients().zero_();
    std::vector<Tensor> losses;
    for (const auto batch : micro_batches(examples, tokens))
      losses.push_back(translation_loss(*model, batch, 0.1, Mode::training));
    EXPECT_LT(relative_error(at::cat(losses), whole), 1e-6);
    EXPECT_LT(relative_error(model->parameters().gradients(), expected), 1e-4);
  }
}

TEST(Dropout, DropsAtItsRateIndependentlyAtEachSite) {
  const at::NoGradGuard no_gradients;
  Parameters parameters;
  const Parameter& table = parameters.declare("zeros", {1, 256}, {});
  parameters.allocate({});
  Staging staging(at::kCPU, Layout::plain);
  const Rows rows({{200, 0, 1}, {200, 0, 2}}, staging);
  const TokenInput input(Tokens(400, 0), rows, false, staging);
  const auto mask = [&](uint32_t site) {
    return staging.run(
        [&] { return std::vector{embed(input, table, at::zeros({200, 256}).add(1), {0.3, site}, rows)}; })[0];
  };
  const auto mean = [](const Tensor& x) { return x.to(at::kDouble).mean().item<double>(); };
  const Tensor first = mask(1);
  EXPECT_NEAR(mean(first.eq(0)), 0.3, 0.005);
  EXPECT_NEAR(mean(first), 1, 0.01);
  EXPECT_NEAR(mean(first.mul(mask(2))), 1, 0.015);
  EXPECT_NEAR(mean(first.mul(first.roll(1, 0))), 1, 0.015);
  EXPECT_NEAR(mean(first.mul(first.roll(1, 1))), 1, 0.015);
  EXPECT_NEAR(mean(first.mul(first.roll(200, 0))), 1, 0.02);
}

TEST(Transformer, DepthScalingDividesTheVarianceByTheRootOfTheLevel) {
  const auto model = random_model({"model={encoder_layers: 9, width: 64}"});
  model->parameters().initialize(1);
  const ReferenceModel named(*model);
  for (const int level : {1, 4, 9}) {
    const Tensor& matrix = named.weight(fmt::format("encoder.{}.self_attention.query_key_value.weight", level - 1));
    EXPECT_NEAR(matrix.var().item<double>() * (64 + 192) / 2 * std::sqrt(level), 1, 0.04);
  }
}

TEST(Transformer, EightBitLossesStayCloseToFloat) {
  const auto exact = random_model({});
  const std::vector<Example> examples = random_examples(*exact, 24);
  const double error =
      relative_error(translation_loss(*random_model({}, {.quantized = true}), examples, 0, Mode::inference),
                     translation_loss(*exact, examples, 0, Mode::inference));
  EXPECT_GT(error, 1e-5);
  EXPECT_LT(error, 1e-2);
}

}  // namespace
}  // namespace gourmet::testing
