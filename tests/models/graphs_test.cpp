#include "models/search/translator.h"
#include "tests/models/reference.h"
#include "tests/support/devices.h"

namespace gourmet::testing {
namespace {

class GraphsOnCUDA : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    GOURMET_SKIP_WITHOUT(at::kCUDA);
    model =
        random_model({"model={width: 64, dropout: 0.2, attention_dropout: 0.1, activation_dropout: 0.1}", GetParam()},
                     compute_on(at::kCUDA, at::kBFloat16));
  }

  /// The losses, then the gradients.
  Tensor results(std::span<const Example> examples, bool eagerly) const {
    model->parameters().gradients().zero_();
    const auto batch = MicroBatch::of(*model, examples, {0.1}, Mode::training);
    const Tensor losses = eagerly ? batch->losses_eagerly() : batch->losses();
    return at::cat({losses.flatten(), model->parameters().gradients()});
  }

  std::unique_ptr<Transformer> model;
};

// These batches fall into a few sizes, so most are replayed from the capture of another.
TEST_P(GraphsOnCUDA, ReplayEqualsEagerExecutionBitForBit) {
  for (int seed = 0; seed < 24; ++seed) {
    std::vector<Example> examples = random_examples(*model, 30, seed);
    if (seed % 3 == 0) examples.resize(19);
    EXPECT_TRUE(results(examples, false).equal(results(examples, true))) << seed;
  }
}

TEST_P(GraphsOnCUDA, DropoutIsFreshAtEachReplay) {
  std::vector<Example> examples = random_examples(*model, 30);
  const Tensor first = results(examples, false);
  EXPECT_TRUE(results(examples, false).equal(first));
  for (Example& example : examples) ++example.source.key;
  const Tensor second = results(examples, false);
  EXPECT_GT(relative_error(second, first), 0.05);
  EXPECT_TRUE(second.equal(results(examples, true)));
}

TEST_P(GraphsOnCUDA, ATranslatorThatIsKeptFollowsNewSourcesAndWeights) {
  const TranslateOptions options{.search = {.width = 2}, .max_length = 70};
  Translator kept(*model, options);
  for (int seed = 0; seed < 4; ++seed) {
    std::vector<Source> sources;
    for (const Example& example : random_examples(*model, 50 + 20 * (seed % 2), seed))
      sources.push_back(example.source);
    model->parameters().values().mul_(1.1);
    kept.forget_weights();
    const std::vector<Translation> expected = Translator(*model, options).translate(sources);
    const std::vector<Translation> actual = kept.translate(sources);
    for (size_t i = 0; i < sources.size(); ++i) EXPECT_EQ(actual[i].tokens, expected[i].tokens);
  }
}

INSTANTIATE_TEST_SUITE_P(, GraphsOnCUDA,
                         ::testing::Values("model.heads=2", "model={heads: 4, language_vocabulary: false}",
                                           "model={merged_attention: true, dlcl: true, norm: post}"));

}  // namespace
}  // namespace gourmet::testing
