#include "models/search/translator.h"
#include "models/transformer/packed_targets.h"
#include "tests/launch/ctranslate2_check.h"
#include "worker/saved_model.h"

namespace gourmet::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

/// One sentence pair through the model, as far as its logits.
class WholeSentence {
 public:
  WholeSentence(const Transformer& model, const Source* source, const Tokens& inputs)
      : sources_(model, {&source, 1}, Mode::inference, staging_),
        targets_(framed(model, inputs, source->target_language), &sources_, Mode::inference, staging_),
        classes_(model.output(), {}, staging_),
        chunk_(classes_, model.output().segments(targets_.rows()), Tokens(inputs.size(), kNoToken), staging_) {}

  Tensor logits() {
    const at::NoGradGuard no_gradients;
    return staging_
        .run([&] { return std::vector{chunk_.logits(targets_.decode(sources_.encode()), {classes_.gather()})}; })[0]
        .view({targets_.rows().count(), -1});
  }

 private:
  static FramedTargets framed(const Transformer& model, const Tokens& inputs, Language language) {
    FramedTargets targets(model);
    targets.sentences = {{static_cast<int>(inputs.size()), language}};
    targets.inputs = inputs;
    return targets;
  }

  Staging staging_{at::kCPU, Layout::plain};
  EncoderInputs sources_;
  PackedTargets targets_;
  ClassStack classes_;
  LogitChunk chunk_;
};

void expect_as_in_transformers(const fs::path& path, const nlohmann::json& expected) {
  const auto model = load_model(path, {});
  const Vocabulary& vocabulary = model->vocabulary();
  const std::string from = expected["from"];
  const std::string to = expected["to"];
  const std::vector<double> scores = rescored(path, from, to);
  for (size_t i = 0; const nlohmann::json& example : expected["cases"]) {
    const Source source{vocabulary.encode(example["source"].get<std::string>()), vocabulary.language(to), 0,
                        vocabulary.find_language(from).value_or(0)};
    const Tokens theirs = example["source_tokens"];
    EXPECT_EQ(source.tokens, Tokens(theirs.end() - std::ssize(source.tokens) - 1, theirs.end() - 1));
    EXPECT_EQ(source.rows(vocabulary), theirs.size());
    Tokens inputs = vocabulary.decoder_prefix(source.target_language);
    std::ranges::copy(vocabulary.for_text_in(to).encode(example["target"].get<std::string>()),
                      std::back_inserter(inputs));
    ASSERT_EQ(inputs, example["decoder_tokens"].get<Tokens>());

    const Tensor logits = WholeSentence(*model, &source, inputs).logits();
    // Marian's last token is its padding, which is barred.
    const int compared = vocabulary.pieces() - (model->config().output_bias() ? 1 : 0);
    for (int64_t row = 0; row < logits.size(0); ++row) {
      const Tensor reference = upload(example["logits"][row].get<std::vector<float>>(), at::kCPU);
      EXPECT_LT(logits[row].slice(0, 0, compared).sub(reference.slice(0, 0, compared)).abs().max().item<double>(),
                1e-4);
    }
    const Tokens greedy = example["greedy"];
    const auto length = static_cast<int>(greedy.size());
    EXPECT_EQ(Translator(*model, {.search = {.width = 1, .min_length = length}, .max_length = length})
                  .translate({&source, 1})[0]
                  .tokens,
              greedy);
    // The last source is not from the test set.
    if (++i < expected["cases"].size()) {
      EXPECT_NEAR(scores.at(i - 1), example["log_probability"], 1e-3);
    }
  }
}

/// Returns the run.
fs::path expect_it_fine_tunes(const fs::path& model) {
  const fs::path corpus = model.string() + "-corpus";
  const Outcome preparing =
      gourmet({"prepare", toy_corpus_folder().parent_path() / "text", "--vocab", model, "--out", corpus});
  EXPECT_EQ(preparing.status, 0) << preparing.err;
  const fs::path config = model.string() + ".yaml";
  fs::path folder = model.string() + "-run";
  write_file_atomically(
      config,
      nlohmann::json{{"run", folder}, {"corpus", corpus}, {"init", model}, {"device", "cpu"}, {"threads", 1}}.dump());
  const auto train = [&](const std::string& stages) {
    const Outcome outcome =
        gourmet({"train", config, "--ranks", "2", "train.batch_tokens=200", "validation.every=0", "stages=" + stages});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
  };
  const std::string idle = "{steps: 1, learning_rate: 0}";
  train("[" + idle + "]");
  EXPECT_THAT(read_file(folder / "resolved.yaml"),
              ::testing::AllOf(HasSubstr("language_norm: true"), HasSubstr("language_map: true")));
  const std::vector<double> before = rescored(model, "en", "de");
  EXPECT_THAT(rescored(folder, "en", "de"), Pointwise(DoubleNear(1e-3), before));
  train("[" + idle + ", {steps: 30, learning_rate: 3e-3, tasks: [{kind: translate}, {kind: robt}]}]");
  EXPECT_THAT(rescored(folder, "en", "de"), Pointwise(::testing::Gt(), before));
  return folder;
}

// One test, since `transformers` takes long to start.
TEST(Import, ModelsGiveTheLogitsOfTransformersFineTuneAndExport) {
  if (!fs::exists(oracle_python())) GTEST_SKIP() << "needs transformers: make oracles";
  const Scratch scratch;
  const Outcome saving = run({oracle_python(), source_folder() / "tests/launch/transformers_oracle.py",
                              toy_corpus_folder().parent_path() / "text", scratch / "hub"});
  ASSERT_EQ(saving.status, 0) << saving.err;
  const nlohmann::json models = nlohmann::json::parse(saving.out);
  ASSERT_EQ(models.size(), 4);
  for (const auto& [name, expected] : models.items()) {
    SCOPED_TRACE(name);
    const Outcome importing = gourmet({"import", scratch / "hub" / name, "--out", scratch / name});
    ASSERT_EQ(importing.status, 0) << importing.err;
    expect_as_in_transformers(scratch / name, expected);
  }
  expect_ctranslate2_agrees({{expect_it_fine_tunes(scratch / "marian"), "en", "de", 5},
                             {expect_it_fine_tunes(scratch / "m2m100"), "en", "de", 5}});

  EXPECT_THAT(gourmet({"translate", scratch / "marian", "--to", "en"}).err, HasSubstr("choose from: de"));
  EXPECT_THAT(gourmet({"translate", scratch / "nllb", "--to", "deu_Latn"}).err, HasSubstr("give --from"));
  EXPECT_THAT(gourmet({"evaluate", scratch / "marian", toy_corpus_folder(), "--sentences", "2"}).out, HasSubstr("de"));
  const Vocabulary tagged = load_model(scratch / "marian-tagged", {})->vocabulary();
  EXPECT_THAT(tagged.encode(">>fr<< </s>"),
              ::testing::Each(::testing::AllOf(::testing::Ne(tagged.source_tag(0, tagged.language("fr"))),
                                               ::testing::Ne(tagged.end_of_sentence()))));
  for (const char* file : {"marian/model.safetensors", "marian-tagged/pytorch_model.bin", "m2m100/pytorch_model.bin"}) {
    const fs::path path = scratch / "hub" / file;
    fs::resize_file(path, fs::file_size(path) - 1000);
    EXPECT_THAT(gourmet({"import", path.parent_path(), "--out", scratch / "cut"}).err, HasSubstr("is truncated"));
  }
}

TEST(Import, RefusesOtherArchitecturesByName) {
  const Scratch scratch;
  const auto message_for = [&](const std::string& config) {
    scratch.write("hub/config.json", config);
    return gourmet({"import", scratch / "hub", "--out", scratch / "out"}).err;
  };
  EXPECT_THAT(message_for(R"({"model_type": "t5"})"), HasSubstr("model_type is 't5'"));
  EXPECT_THAT(message_for(R"({"model_type": "marian", "activation_function": "gelu"})"),
              HasSubstr("activation_function: \"gelu\""));
  EXPECT_THAT(message_for("{"), HasSubstr("not valid JSON"));
  EXPECT_FALSE(fs::exists(scratch / "out"));
}

}  // namespace
}  // namespace gourmet::testing
