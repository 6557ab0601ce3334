#include "tests/launch/ctranslate2_check.h"

namespace gourmet::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

TEST(Export, CTranslate2GivesOurTranslationsAndScores) {
  if (!fs::exists(oracle_python())) GTEST_SKIP() << "needs CTranslate2: make oracles";
  const ToyRun aware({"stages.0.steps=150"});
  const ToyRun plain({"stages.0.steps=150", "model={norm: post, language_norm: false, language_map: false}",
                      "model={language_vocabulary: false, tied_embeddings: false, source_factor: true}"});
  aware.train(1);
  plain.train(1);
  expect_ctranslate2_agrees({{aware.folder(), "en", "de"}, {aware.folder(), "en", "fr"}, {plain.folder(), "en", "de"}});
}

TEST(Export, SafetensorsStandAloneAverageAndNoticeDamage) {
  const ToyRun toy({"checkpoint.every=5", "model.merged_attention=true"});
  toy.train(2);
  const fs::path whole = toy.scratch / "whole";
  const fs::path mean = toy.scratch / "mean";
  ASSERT_EQ(gourmet({"export", toy.folder(), "--out", whole / "", "--precision", "fp32"}).status, 0);
  ASSERT_EQ(gourmet({"export", toy.folder(), "--out", mean, "--average", "3"}).status, 0);
  ASSERT_EQ(gourmet({"checkpoint", "average", toy.folder()}).status, 0);
  EXPECT_EQ(rescored(whole, "en", "de"), rescored(toy.folder(), "en", "de"));
  EXPECT_THAT(rescored(mean, "en", "de"), Pointwise(DoubleNear(0.05), rescored(toy.folder() / "average", "en", "de")));
  EXPECT_LT(fs::file_size(mean / "model.safetensors"), 0.6 * fs::file_size(whole / "model.safetensors"));

  EXPECT_THAT(gourmet({"export", toy.folder(), "--out", whole}).err, HasSubstr("exists"));
  const fs::path refused = toy.scratch / "refused";
  EXPECT_THAT(gourmet({"export", whole, "--format", "ctranslate2", "--to", "de", "--out", refused}).err,
              HasSubstr("model.merged_attention"));
  EXPECT_FALSE(fs::exists(refused));

  // A child takes its parent's architecture, and resumes without it.
  const ToyRun child({"init=" + whole.string(), "train.learning_rate=0"});
  child.train(1);
  EXPECT_EQ(rescored(child.folder(), "en", "de"), rescored(whole, "en", "de"));
  fs::resize_file(whole / "model.safetensors", 1000);
  EXPECT_THAT(gourmet({"translate", whole, "--to", "de"}).err, HasSubstr("does not match its checksum"));
  fs::remove_all(whole);
  EXPECT_THAT(child.train(1, {"stages.0.steps=22"}), HasSubstr("resuming at step 20"));
}

}  // namespace
}  // namespace gourmet::testing
