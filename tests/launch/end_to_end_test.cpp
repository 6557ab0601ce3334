#include "tests/launch/toy_run.h"

namespace gourmet::testing {
namespace {

using ::testing::HasSubstr;

nlohmann::json json_of(const Outcome& outcome) {
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return nlohmann::json::parse(outcome.out);
}

void expect_line_for_line(const std::string& model, const std::string& sentence) {
  const auto translate = [&](const std::string& text) { return gourmet({"translate", model, "--to", "fr"}, text); };
  const std::string alone = lines_of(translate(sentence + "\n").out).at(0);
  EXPECT_THAT(lines_of(translate("\xEF\xBB\xBF" + sentence + "\r\n\n \t\n" + sentence + "\u2028\n\n" + sentence).out),
              ::testing::ElementsAre(alone, "", "", alone, "", alone));

  std::string paragraph;
  for (int i = 0; i < 400; ++i) paragraph += sentence + "! ";
  const std::vector<std::string> odd = lines_of(translate(paragraph + "\n<2de> \u4e00\n").out);
  ASSERT_EQ(odd.size(), 2);
  EXPECT_GT(odd[0].size(), paragraph.size() / 2);
  EXPECT_NE(odd[1], "");

  EXPECT_THAT(translate("fine\n\xFF\n").err, HasSubstr("line 2 is not UTF-8"));
  EXPECT_THAT(gourmet({"translate", model, "--to", "xx"}).err, HasSubstr("de, en, fr, no"));
}

void expect_pivoting_is_two_translations(const std::string& model, const fs::path& text) {
  const std::string german = read_file(text / "opus.de-fr-test.de");
  const std::string english = gourmet({"translate", model, "--to", "en"}, german).out;
  const std::string french = gourmet({"translate", model, "--to", "fr"}, english).out;
  EXPECT_EQ(gourmet({"translate", model, "--to", "fr", "--pivot", "en"}, german).out, french);
  EXPECT_THAT(gourmet({"translate", model, "--to", "fr", "--pivot", "xx"}).err, HasSubstr("unknown language 'xx'"));

  const double bleu = json_of(gourmet({"score", text / "opus.de-fr-test.fr", "--json"}, french))["bleu"];
  const nlohmann::json direct = json_of(gourmet({"evaluate", model, toy_corpus_folder(), "--json"}));
  const nlohmann::json pivoted = json_of(gourmet({"evaluate", model, toy_corpus_folder(), "--json", "--pivot", "en"}));
  EXPECT_EQ(pivoted["supervised"], direct["supervised"]);
  const auto& ways = pivoted["directions"];
  const auto way =
      std::find_if(ways.begin(), ways.end(), [](const auto& d) { return d["source"] == "de" && d["target"] == "fr"; });
  EXPECT_NEAR(way->at("bleu"), bleu, 0.01);
}

TEST(EndToEnd, AModelLearnsAndBackTranslationTeachesItZeroShot) {
  const ToyRun toy({"model={width: 64, feed_forward: 128, dropout: 0}", "train.batch_tokens=300", "checkpoint.every=50",
                    "stages=[{steps: 500}, {steps: 300, tasks: [{kind: translate}, {kind: robt}]}]"});
  const Outcome training = run(toy.command({program("gourmet"), "train", "--ranks", "2", "--pool", "1"}));
  ASSERT_EQ(training.status, 0) << training.err;
  EXPECT_THAT(gourmet({"status", toy.folder()}).out, HasSubstr("finished"));
  EXPECT_THAT(read_file(toy.folder() / "train.log"), HasSubstr("finished at step 800"));

  const auto evaluate = [&](const fs::path& model, const std::string& precision = "fp32") {
    return json_of(gourmet({"evaluate", model, toy_corpus_folder(), "--json", "--precision", precision}));
  };
  const nlohmann::json after = evaluate(toy.folder());
  EXPECT_EQ(after["directions"].size(), 8);
  EXPECT_GT(after["supervised"]["bleu"], 80);
  EXPECT_GT(after["zero_shot"]["bleu"], 80);
  EXPECT_GT(after["zero_shot"]["bleu"], evaluate(toy.folder() / "checkpoints/step-00000500")["zero_shot"]["bleu"]);
  EXPECT_EQ(after["zero_shot"]["on_target"], 100);
  EXPECT_GT(evaluate(toy.folder(), "int8")["zero_shot"]["bleu"], 80);
  ASSERT_EQ(gourmet({"checkpoint", "average", toy.folder()}).status, 0);
  EXPECT_GT(evaluate(toy.folder() / "average")["zero_shot"]["bleu"], 80);

  // `translate` and `score` give what `evaluate` does.
  const fs::path text = toy_corpus_folder().parent_path() / "text";
  const std::string german = read_file(text / "opus.de-fr-test.de");
  const Outcome french = gourmet({"translate", toy.folder(), "--from", "de", "--to", "fr"}, german);
  const double bleu = json_of(gourmet({"score", text / "opus.de-fr-test.fr", "--json"}, french.out))["bleu"];
  for (const nlohmann::json& direction : after["directions"]) {
    if (direction["source"] != "de" || direction["target"] != "fr") continue;
    EXPECT_NEAR(direction["bleu"], bleu, 0.01);
  }
  expect_pivoting_is_two_translations(toy.folder() / "checkpoints/step-00000500", text);
  expect_line_for_line(toy.folder(), lines_of(german).at(0));
}

TEST(EndToEnd, AHundredLanguagesPrepareTrainAndEvaluate) {
  if (!fs::exists(shared_data("mini100"))) GTEST_SKIP() << "needs ../shared/data/mini100";
  const Scratch scratch;
  const std::string corpus = scratch / "corpus";
  ASSERT_EQ(gourmet({"prepare", shared_data("mini100"), "--out", corpus, "--vocab-size", "8000"}).status, 0);
  const ToyRun toy({"corpus=" + corpus, "stages.1={steps: 5, tasks: [{kind: translate}, {kind: robt}]}"});
  EXPECT_THAT(toy.train(2), HasSubstr("100 languages"));
  const nlohmann::json report =
      json_of(gourmet({"evaluate", toy.folder(), corpus, "--beam", "1", "--sentences", "3", "--json"}));
  EXPECT_EQ(report["directions"].size(), 2 * (94 + 15));
  EXPECT_GT(report["references_on_target"], 90);
}

}  // namespace
}  // namespace gourmet::testing
