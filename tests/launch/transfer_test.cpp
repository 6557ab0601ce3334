#include "tests/launch/toy_run.h"
#include "worker/saved_model.h"

namespace gourmet::testing {
namespace {

const std::string kNoLearning = "train.learning_rate=0";

Tensor weights_of(const fs::path& model, const std::string& name) {
  return load_model(model, {})->parameters().find(name)->value;
}

TEST(Transfer, EachPartComesFromItsParentAndANewTargetFromTheOneThatWasTrained) {
  const ToyRun encoder({"stages.0.tasks={from: de, to: en}"});
  const ToyRun decoder({"stages.0.tasks={from: en, to: fr}", "seed=2"});
  encoder.train(1);
  decoder.train(1);
  const ToyRun child(
      {kNoLearning,
       fmt::format("stages.0={{steps: 1, init: [{{model: {}, parts: encoder}}, {{model: {}, parts: decoder}}]}}",
                   encoder.folder(), decoder.folder())});
  EXPECT_THAT(child.train(2), ::testing::HasSubstr("fr starts as en"));

  const Vocabulary& vocabulary = toy_corpus().vocabulary();
  const Language en = vocabulary.language("en");
  const Language fr = vocabulary.language("fr");
  const auto of = [](const ToyRun& run, const char* name) { return weights_of(run.folder(), name); };
  EXPECT_TRUE(
      of(child, "encoder.1.feed_forward.expand.weight").equal(of(encoder, "encoder.1.feed_forward.expand.weight")));
  EXPECT_TRUE(
      of(child, "decoder.0.feed_forward.expand.weight").equal(of(decoder, "decoder.0.feed_forward.expand.weight")));
  EXPECT_TRUE(of(child, "embedding")
                  .slice(0, 0, vocabulary.pieces())
                  .equal(of(encoder, "embedding").slice(0, 0, vocabulary.pieces())));
  EXPECT_TRUE(of(child, "target_embedding").equal(of(decoder, "embedding").slice(0, 0, vocabulary.pieces())));
  EXPECT_TRUE(
      of(child, "embedding")[vocabulary.pieces() + fr].equal(of(encoder, "embedding")[vocabulary.pieces() + en]));
  EXPECT_TRUE(of(child, "encoder.norm.gain")[fr].equal(of(encoder, "encoder.norm.gain")[en]));
  EXPECT_TRUE(of(child, "language_map")[fr].equal(of(decoder, "language_map")[fr]));
}

TEST(Transfer, FrozenPartsStayAndTheRestLearnsAlikeOnAnyRanksAndAcrossAResume) {
  const Arguments options{"train={decay: none, warmup: 5}",
                          "stages=[{steps: 10}, {steps: 10, init: {related: no=de}, freeze: [encoder, "
                          "decoder.1.feed_forward]}, {steps: 5}]"};
  const ToyRun one(options);
  one.train(1);
  const auto before = load_model(one.folder() / "checkpoints/step-00000010", {});
  const auto after = load_model(one.folder() / "checkpoints/step-00000020", {});
  const auto last = load_model(one.folder(), {});
  for (const Parameter* parameter : after->parameters().all()) {
    const std::string& name = parameter->name;
    // The last language, Norwegian, has taken German's rows.
    const auto same_in = [&](const Transformer& other) {
      return parameter->value.slice(0, 0, -1).equal(other.parameters().find(name)->value.slice(0, 0, -1));
    };
    EXPECT_EQ(same_in(*before),
              name == "embedding" || name.starts_with("encoder") || name.starts_with("decoder.1.feed_forward"))
        << name;
    EXPECT_FALSE(same_in(*last)) << name;
  }
  EXPECT_TRUE(after->parameters()
                  .find("encoder.norm.bias")
                  ->value[-1]
                  .equal(before->parameters().find("encoder.norm.bias")->value[0]));

  for (const std::string way : {"train.recompute=true", "train.exchange=all_reduce"}) {
    const ToyRun several(options);
    several.train(3, {way,
                      "stages=[{steps: 10}, {steps: 4, warmup: 5, init: {related: no=de}, freeze: [encoder, "
                      "decoder.1.feed_forward]}]"});
    several.train(2, {way});
    EXPECT_THAT(several.column("loss"), ::testing::Pointwise(::testing::DoubleNear(3e-4), one.column("loss")));
  }
}

TEST(Transfer, TheAdapterJoinsTwoParentsThatNeverMet) {
  const ToyRun encoder(learning("{from: de, to: en}"));
  const ToyRun decoder(learning("{from: en, to: fr}"));
  encoder.train(1);
  decoder.train(1, {"seed=2"});
  const fs::path text = encoder.scratch / "text";
  write_toy_text(text);
  write_toy_pair(text, "de", "fr", "train", 50);
  ASSERT_EQ(gourmet({"prepare", text, "--out", text / "corpus", "--vocab", toy_corpus_folder()}).status, 0);
  const auto first_loss = [&](const std::string& more) {
    const ToyRun child({"model.dropout=0", "corpus=" + (text / "corpus").string(),
                        fmt::format("stages.0={{steps: 1, tasks: {{from: de, to: fr}}, init: [{{model: {}, parts: "
                                    "decoder{}}}, {{model: {}, parts: encoder}}]}}",
                                    decoder.folder(), more, encoder.folder())});
    child.train(2);
    return child.column("loss").at(0);
  };
  EXPECT_LT(first_loss(", adapter: en"), first_loss("") - 1);
}

TEST(Transfer, ALanguageInANewScriptIsAddedAndTheOldDirectionStays) {
  const ToyRun parent(learning("{from: de, to: en}"));
  parent.train(1);
  const fs::path corpus = parent.scratch / "grown";
  fs::copy(toy_corpus_folder(), corpus);
  write_toy_pair(parent.scratch / "text", "en", "ru", "train", 400);
  write_toy_pair(parent.scratch / "text", "en", "ru", "test", 20);
  ASSERT_EQ(gourmet({"prepare", parent.scratch / "text", "--out", corpus, "--add", "--new-pieces", "80"}).status, 0);
  const Arguments from_parent{"corpus=" + corpus.string(), "init=" + parent.folder().string()};
  const ToyRun unchanged({kNoLearning, "stages.0.steps=1"});
  unchanged.train(1, from_parent);
  const double before = bleu_of(parent.folder(), corpus, "de", "en");
  EXPECT_GT(before, 80);
  EXPECT_EQ(bleu_of(unchanged.folder(), corpus, "de", "en"), before);

  const ToyRun child(learning("[{from: ru}, {from: de}]"));
  child.train(2, from_parent);
  EXPECT_GT(bleu_of(child.folder(), corpus, "ru", "en"), 80);
  EXPECT_GT(bleu_of(child.folder(), corpus, "de", "en"), 80);
}

TEST(Transfer, AModelTransliteratesWhatItReadsAndRestoresWhatItWrites) {
  const ToyRun toy(learning("{}", 600));
  const fs::path text = toy.scratch / "text";
  write_toy_pair(text, "en", "ru", "train", 600);
  write_toy_pair(text, "en", "ru", "test", 20);
  ASSERT_EQ(
      gourmet({"prepare", text, "--out", toy.scratch / "latin", "--vocab-size", "400", "--transliterate", "ru=Latin"})
          .status,
      0);
  ASSERT_EQ(gourmet({"prepare", text, "--out", toy.scratch / "plain"}).status, 0);
  toy.train(1, {"corpus=" + (toy.scratch / "latin").string()});
  for (const auto& [from, to] : {std::pair<std::string, std::string>{"ru", "en"}, {"en", "ru"}}) {
    const Outcome translated = gourmet({"translate", toy.folder(), "--from", from, "--to", to, "--beam", "1"},
                                       read_file(text / ("opus.en-ru-test." + from)));
    const double bleu = nlohmann::json::parse(
        gourmet({"score", text / ("opus.en-ru-test." + to), "--json"}, translated.out).out)["bleu"];
    EXPECT_GT(bleu, 70);
    EXPECT_NEAR(bleu_of(toy.folder(), toy.scratch / "latin", from, to), bleu, 0.01);
    EXPECT_NEAR(bleu_of(toy.folder(), toy.scratch / "plain", from, to), bleu, 0.01);
  }
  EXPECT_THAT(gourmet({"translate", toy.folder(), "--to", "en"}).err, ::testing::HasSubstr("give --from"));
}

TEST(Transfer, AnotherModelWithOtherPiecesTeachesThroughThePivotOnRanksAndInThePool) {
  const ToyRun teacher(learning("{from: en, to: [de, fr]}", 700));
  write_toy_text(teacher.scratch / "text");
  ASSERT_EQ(gourmet({"prepare", teacher.scratch / "text", "--out", teacher.scratch / "corpus", "--vocab-size", "600",
                     "--pairs", "de:en,en:fr"})
                .status,
            0);
  teacher.train(1, {"corpus=" + (teacher.scratch / "corpus").string()});
  for (const auto& [forward, pool] : {std::pair{"0", "0"}, {"1", "1"}}) {
    const ToyRun student(learning(
        fmt::format("{{kind: pivot, from: de, to: fr, forward: {}, model: {}}}", forward, teacher.folder()), 600));
    const Outcome outcome =
        run(student.command({program("gourmet"), "train"}, {"--ranks", "1", "--pool", pool, "pool.threads=1"}));
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_GT(bleu_of(student.folder(), toy_corpus_folder(), "de", "fr"), 60);
    EXPECT_EQ(student.metrics().back()["pool_tokens"] > 0, pool == std::string("1"));
  }
}

TEST(Transfer, AParentThatTeachesIsKeptForAResumeAndMayThenGo) {
  const ToyRun parent({"stages.0.steps=60"});
  parent.train(1);
  const Arguments options{"init=" + parent.folder().string(), "train={decay: none, warmup: 5}",
                          "stages.0.tasks=[{kind: pivot, from: de, to: fr}, {kind: autoencode}]"};
  const ToyRun whole(options);
  const ToyRun broken(options);
  whole.train(1);
  broken.train(2, {"stages.0.steps=10"});
  fs::remove_all(parent.folder());
  broken.train(1);
  EXPECT_THAT(broken.column("loss"), ::testing::Pointwise(::testing::DoubleNear(3e-4), whole.column("loss")));
}

TEST(Transfer, AStageIsValidatedOnItsOwnDirections) {
  const ToyRun toy(
      {"validation.every=100", "stages=[{steps: 2}, {steps: 2, tasks: [{from: no}, {kind: autoencode}]}]"});
  const std::string log = toy.train(1);
  EXPECT_EQ(occurrences(log, "over 6 directions"), 1);
  EXPECT_EQ(occurrences(log, "over 1 directions"), 1);
}

TEST(Transfer, AMistakeInALaterStageIsRefusedBeforeTheFirstStep) {
  const ToyRun parent({"stages.0.steps=1"});
  parent.train(1);
  const std::string model = parent.folder();
  for (const auto& [stage, message] : std::vector<std::pair<std::string, std::string>>{
           {"freeze: encoder.7", "no part 'encoder.7'"},
           {"freeze: [encoder, decoder]", "all of the model is frozen"},
           {"init: /nowhere", "no intact checkpoint in /nowhere"},
           {"init: {parts: encoder}", "has no 'model'"},
           {"init: {related: de}", "not two languages"},
           {"init: {related: de=xx}", "unknown language 'xx'"},
           {"init: {model: " + model + ", adapter: no}, tasks: {from: de}", "needs training pairs of 'no'"},
           {"tasks: {kind: pivot, from: de, to: fr, via: no}", "finds no training pair of a pivot"},
           {"tasks: {via: en}", "'via' needs a pivot task"}}) {
    const ToyRun toy({"stages.1={steps: 1, " + stage + "}"});
    const Outcome outcome = run(toy.command({program("gourmet-worker")}));
    EXPECT_NE(outcome.status, 0);
    EXPECT_THAT(outcome.err, ::testing::HasSubstr(message));
    EXPECT_TRUE(toy.metrics().empty());
  }
}

TEST(Languages, TheSourceFactorFindsTheTwinsAndItsRankingConfiguresARun) {
  const ToyRun toy({"model.source_factor=true", "stages.0={steps: 150, tasks: {to: en}}"});
  // Danish is spelt as Norwegian is.
  write_toy_text(toy.scratch / "text");
  write_toy_pair(toy.scratch / "text", "da", "en", "train", 100);
  const std::string corpus = toy.scratch / "corpus";
  ASSERT_EQ(gourmet({"prepare", toy.scratch / "text", "--out", corpus, "--vocab-size", "520"}).status, 0);
  toy.train(2, {"corpus=" + corpus});

  const std::string vectors = toy.scratch.write("vectors.txt", gourmet({"languages", "vectors", toy.folder()}).out);
  EXPECT_THAT(read_file(vectors), ::testing::StartsWith("4 32\nda "));
  const std::string ranked =
      gourmet({"languages", "rank", toy.folder(), "--for", "no", "--corpus", corpus, "--budget", "50"}).out;
  EXPECT_EQ(ranked, "[\"da\"]\n");
  EXPECT_THAT(gourmet({"languages", "cluster", vectors, "--clusters", "2"}).out,
              ::testing::HasSubstr("[\"da\",\"no\"]\n"));
  const Outcome tree = gourmet({"languages", "tree", vectors, "--json", "--reference",
                                toy.scratch.write("r.nwk", "((no,da),de,fr);"), "--picture", toy.scratch / "tree.svg"});
  EXPECT_EQ(nlohmann::json::parse(tree.out)["triples_missed"], 0);
  EXPECT_THAT(read_file(toy.scratch / "tree.svg"), ::testing::HasSubstr(">Danish<"));
  gourmet(
      {"languages", "tree", toy.scratch.write("odd.txt", "<b>&c 1 0\nde 0 1\n"), "--picture", toy.scratch / "odd.svg"});
  EXPECT_THAT(read_file(toy.scratch / "odd.svg"),
              ::testing::AllOf(::testing::HasSubstr("&lt;b&gt;&amp;c"), ::testing::Not(::testing::HasSubstr("<b>"))));

  toy.train(1, {"corpus=" + corpus, "stages.1.steps=1", "stages.1.tasks.0.from=" + ranked});
  EXPECT_EQ(toy.metrics().back()["step"], 151);
  EXPECT_THAT(gourmet({"translate", toy.folder(), "--to", "en"}).err, ::testing::HasSubstr("give --from"));
}

}  // namespace
}  // namespace gourmet::testing
