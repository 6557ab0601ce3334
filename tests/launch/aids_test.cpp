#include "tests/launch/toy_run.h"
#include "tests/support/devices.h"

namespace gourmet::testing {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;

/// The toy corpus with monolingual text, its de-en lexicon, and a language model.
class Aided : public ::testing::Test {
 protected:
  void SetUp() override {
    write_toy_text(scratch / "text");
    write_toy_pair(scratch / "alone", "de", "en", "train", 100, 2);
    ASSERT_EQ(gourmet({"prepare", scratch / "text", "--mono", scratch / "alone", "--out", corpus, "--vocab",
                       toy_corpus_folder()})
                  .status,
              0);
    lexicon = scratch.write("learned.tsv", gourmet({"lexicon", corpus, "--from", "de", "--to", "en"}).out);
  }

  static std::string translate(const fs::path& model, const std::string& line, const Arguments& more) {
    Arguments command{"translate", model, "--to", "en", "--threads", "1"};
    command.insert(command.end(), more.begin(), more.end());
    const Outcome outcome = gourmet(command, line + "\n");
    return outcome.status == 0 ? outcome.out : outcome.err;
  }

  Arguments all_methods() const {
    return {"corpus=" + corpus,
            "language_model=" + language_model.folder().string(),
            "lexicons=" + lexicon,
            "second_sources={from: de, to: en, command: [tr, g-l, a-f]}",
            "model={latent: 4, lexicon: memory, fusion: true}",
            "train={batch_tokens: 300, learning_rate: 1e-3, subword_dropout: 0.1}",
            "validation={every: 4, sentences: 3}",
            "stages.0.steps=4",
            "stages.0.tasks=[{kind: cloze}, {kind: cloze, pairs: true}, {kind: language_model, stack: encoder}]",
            "stages.0.tasks.3={kind: cloze, stack: decoder}",
            "stages.1={steps: 6, teacher: current, posterior: both, kl_warmup: 4, free_bits: 1}",
            "stages.1.init={encoder_as_decoder: true}",
            "stages.1.tasks=[{prior: 0.5}, {kind: terms}, {kind: lexicon}, {kind: probabilistic}]",
            "stages.1.tasks.4={kind: backtranslate}",
            "checkpoint.every=7"};
  }

  Scratch scratch;
  std::string corpus = scratch / "corpus";
  std::string lexicon;
  ToyRun language_model{{"corpus=" + corpus, "stages.0.tasks={kind: language_model}"}};
};

TEST_F(Aided, AllMethodsAtOnceAgreeOnAnyRanksAndAcrossAResume) {
  language_model.train(1);
  const ToyRun one(all_methods());
  const ToyRun three(all_methods());
  EXPECT_THAT(one.train(1), HasSubstr("running tr on"));
  three.train(3);
  // Rounding can tip one sampled piece.
  EXPECT_THAT(three.column("loss"), ::testing::Pointwise(::testing::DoubleNear(0.02), one.column("loss")));
  EXPECT_NEAR(three.metrics(true).at(0)["validation"]["loss"], one.metrics(true).at(0)["validation"]["loss"], 1e-3);
  // Each task may pass its budget by one sentence.
  EXPECT_NEAR(one.column("synthetic_tokens").back(), 6 * 135, 6 * 15);

  const std::vector<double> losses = one.column("loss");
  for (const fs::path& checkpoint : fs::directory_iterator(one.folder() / "checkpoints")) {
    if (checkpoint.string().ends_with("10")) fs::remove_all(checkpoint);
  }
  EXPECT_THAT(one.train(1), ::testing::AllOf(HasSubstr("resuming at step"), ::testing::Not(HasSubstr("running tr"))));
  EXPECT_EQ(one.column("loss"), losses);

  // Each need is named in turn, in any format.
  const std::string exported = scratch / "exported";
  ASSERT_EQ(gourmet({"export", one.folder(), "--format", "safetensors", "--out", exported}).status, 0);
  Arguments given;
  for (const auto& [flag, value] :
       std::vector<std::pair<std::string, std::string>>{{"--from", "de"},
                                                        {"--lexicon", lexicon},
                                                        {"--lm", language_model.folder()},
                                                        {"--second-command", "tr 'g-l' a-f"}}) {
    EXPECT_THAT(translate(exported, "ggh", given), HasSubstr(flag));
    given.insert(given.end(), {flag, value});
  }
  EXPECT_EQ(translate(exported, "ggh hgi\n\nggh", given), translate(one.folder(), "ggh hgi\n\nggh", given));
  EXPECT_EQ(lines_of(translate(exported, "ggh hgi\n\nggh", given)).size(), 3);
}

TEST_F(Aided, MethodsOnCUDAFollowTheCpu) {
  GOURMET_SKIP_WITHOUT(at::kCUDA);
  language_model.train(1);
  const Arguments others{
      "corpus=" + corpus,
      "lexicons=" + lexicon,
      "model={lexicon: bias, source_factor: true, activation: swish}",
      "train={batch_tokens: 300, learning_rate: 1e-3}",
      "stages=[{steps: 3, tasks: [{}, {kind: autoencode, spans: 0.35}]}, {steps: 3, freeze: [encoder]}]",
      "stages.1.tasks=[{}, {kind: backtranslate, search: n_best, tag: true}, {kind: pivot, from: de, to: fr}]"};
  for (const Arguments& options : {all_methods(), others}) {
    const ToyRun on_cpu(options);
    on_cpu.train(1);
    // In bf16, rounding tips many sampled pieces.
    for (const auto& [precision, tolerance] : {std::pair{"precision=fp32", 0.02}, {"precision=bf16", 0.5}}) {
      const ToyRun on_gpu(options);
      on_gpu.train(1, {"device=cuda", precision});
      EXPECT_THAT(on_gpu.column("loss"), ::testing::Pointwise(::testing::DoubleNear(tolerance), on_cpu.column("loss")));
    }
  }
}

TEST_F(Aided, TermsAndFusionOnCUDAGiveTheCpusTranslation) {
  GOURMET_SKIP_WITHOUT(at::kCUDA);
  language_model.train(1);
  const ToyRun toy(learning("{kind: terms, from: de, to: en, swap: 0.5}", 700));
  toy.train(1, {"lexicons=" + lexicon, "device=cuda", "precision=bf16"});
  const std::string terms = scratch.write("terms.tsv", "ggh\tcad\nhgi\tdbe\n");
  for (const char* device : {"cpu", "cuda"}) {
    EXPECT_EQ(translate(toy.folder(), "jgk ggh kgl hgi lgg",
                        {"--terms", terms, "--lm", language_model.folder(), "--device", device}),
              "dae cad eaf dbe faa\n");
  }
}

TEST_F(Aided, TermsAreUsedByConstraintOrInlineAndAreCounted) {
  const ToyRun toy(learning("{kind: terms, from: de, to: en, swap: 0.5}", 700));
  toy.train(1, {"lexicons=" + lexicon});
  // Two German words, each with another word's translation.
  const std::string terms = scratch.write("terms.tsv", "ggh\tcad\nhgi\tdbe\n");
  const std::string source = "jgk ggh kgl hgi lgg";
  EXPECT_EQ(translate(toy.folder(), source, {}), "dae aab eaf bac faa\n");
  EXPECT_EQ(translate(toy.folder(), source, {"--terms", terms, "--terms-by", "inline"}), "dae cad eaf dbe faa\n");
  EXPECT_THAT(" " + translate(toy.folder(), source, {"--terms", scratch.write("odd.tsv", "ggh kgl\tZoë & Co\n")}),
              HasSubstr(" Zoë & Co"));

  const std::string unknown = scratch.write("unknown.tsv", "ggh\tfff\nhgi\tee dd\n");
  const auto term_use = [&](const std::string& by) {
    const Outcome outcome = gourmet({"evaluate", toy.folder(), corpus, "--from", "de", "--to", "en", "--json",
                                     "--terms", unknown, "--terms-by", by});
    return json::parse(outcome.out).at("term_use").get<double>();
  };
  EXPECT_EQ(term_use("nothing"), 0);
  EXPECT_EQ(term_use("constraints"), 100);
}

TEST_F(Aided, ALexiconBiasOrMemoryFollowsTheLexiconThatItIsGiven) {
  for (const std::string form : {"bias", "memory"}) {
    const ToyRun toy(learning("{from: de, to: en}", 200));
    toy.train(1, {"lexicons=" + lexicon, "model.lexicon=" + form});
    const auto score = [&](const std::string& file) {
      return std::stod(gourmet({"rescore", toy.folder(), "--to", "en", "--lexicon", file,
                                scratch.write("de", "jgk ggh kgl hgi"), scratch.write("en", "dae cad eaf bac")})
                           .out);
    };
    EXPECT_GT(score(scratch.write("other.tsv", "jgk\tdae\nggh\tcad\nkgl\teaf\nhgi\tbac\n")), score(lexicon) + 2)
        << form;
  }
}

TEST_F(Aided, EntriesAloneTeachTheirWords) {
  const ToyRun toy(learning("{kind: lexicon, from: en, to: de}", 100));
  toy.train(1, {"lexicons=" + lexicon});
  EXPECT_EQ(gourmet({"translate", toy.folder(), "--to", "de"}, "aab\ncad\n").out, "ggh\nigj\n");
}

// The sources have nothing to do with the targets.
TEST_F(Aided, ASecondSourceFromAFileIsRead) {
  std::string table;
  for (const auto& [split, lines] : {std::pair{"train", 1500}, {"test", 20}}) {
    write_toy_pair(scratch / "right", "en", "fr", split, lines);
    write_toy_pair(scratch / "other", "de", "no", split, lines, 5);
    const auto text = [&](const char* name) { return read_file(scratch / fmt::format(fmt::runtime(name), split)); };
    scratch.write(fmt::format("mixed/{}.de", split), text("other/opus.de-no-{}.de"));
    scratch.write(fmt::format("mixed/{}.en", split), text("right/opus.en-fr-{}.en"));
    const std::vector<std::string> outputs = lines_of(text("right/opus.en-fr-{}.fr"));
    for (size_t i = 0; const std::string& source : lines_of(text("other/opus.de-no-{}.de")))
      table += source + '\t' + outputs[i++] + '\n';
  }
  const std::string mixed = scratch / "mixed-corpus";
  ASSERT_EQ(gourmet({"prepare", scratch / "mixed", "--out", mixed, "--vocab", toy_corpus_folder()}).status, 0);
  const std::string file = scratch.write("second.tsv", table);
  const ToyRun toy(learning("{from: de, to: en}", 500));
  toy.train(1, {"corpus=" + mixed, "second_sources={from: de, to: en, file: " + file + "}"});
  EXPECT_GT(json::parse(gourmet({"evaluate", toy.folder(), mixed, "--from", "de", "--second-file", file, "--json"}).out)
                .at("bleu"),
            50);
}

TEST_F(Aided, WordVectorsAreTrainedAlignedScoredAndTakenByAModel) {
  const auto file = [&](const std::string& name) { return (scratch / name).string(); };
  for (const std::string code : {"de", "en"}) {
    const Outcome outcome = gourmet(
        {"embeddings", "train", file("text/opus.de-en-train." + code), "--dimensions", "40", "--out", file(code)});
    ASSERT_EQ(outcome.status, 0) << outcome.err;
  }
  const Arguments align{"embeddings",   "align",        file("de"),  file("en"), "--out",
                        file("de.vec"), file("en.vec"), "--lexicon", lexicon};
  EXPECT_THAT(gourmet({align.begin(), align.end() - 2}).err, HasSubstr("give a --lexicon"));
  ASSERT_EQ(gourmet(align).status, 0);
  EXPECT_THAT(gourmet(align).err, HasSubstr("choose another --out"));
  EXPECT_THAT(gourmet({"embeddings", "score", file("de.vec"), file("en.vec"), "--lexicon", lexicon}).out,
              HasSubstr("Of 24 words, 100.0%"));

  const ToyRun toy({"stages.0={steps: 1, init: {vectors: [" + file("de.vec") + ", " + file("en.vec") + "]}}"});
  EXPECT_THAT(toy.train(2), HasSubstr("48 of 499 pieces start from word vectors"));
}

TEST_F(Aided, MistakesGetOneMessage) {
  language_model.train(1, {"stages.0={steps: 2, tasks: {kind: language_model, to: en}}"});
  const ToyRun plain({"stages.0.steps=1"});
  plain.train(1);
  const ToyRun biased({"stages.0.steps=1", "model.lexicon=bias", "lexicons=" + lexicon});
  biased.train(1);
  const std::string english = "language_model=" + language_model.folder().string();
  for (const auto& [options, message] : std::vector<std::pair<Arguments, std::string>>{
           {{"stages.0.tasks={prior: 0.5}"}, "name it as `language_model`"},
           {{"stages.0.tasks={prior: 0.5}", english}, "has not learnt 'de'"},
           {{"stages.0.tasks={prior: 0.5}", "language_model=" + plain.folder().string()}, "is no language model"},
           {{"lexicons=" + lexicon}, "nothing uses `lexicons`"},
           {{"model.lexicon=bias", "lexicons=" + scratch.write("words.tsv", "a\tb").string()},
            "cannot tell the languages"},
           {{"stages.1={steps: 1, tasks: {kind: robt, model: " + biased.folder().string() + "}}"},
            "translates unaided"},
           {{"stages.0.free_bits=1"}, "need model.latent"},
           {{"second_sources={from: de, to: en, file: " + lexicon + "}"}, "has a third column"},
           {{"second_sources={from: de, to: en, file: " + scratch.write("few.tsv", "a\tb\t").string() + "}"},
            "has no line for"}}) {
    const ToyRun toy(options);
    const Outcome outcome = run(toy.command({program("gourmet-worker")}));
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(occurrences(outcome.err, message), 1) << outcome.err;
  }
  EXPECT_THAT(translate(plain.folder(), "ggh", {"--terms", scratch.write("de-fr.tsv", "a\tb")}),
              HasSubstr("is for de and fr"));
  EXPECT_THAT(translate(plain.folder(), "ggh", {"--lexicon", lexicon}), HasSubstr("or use --terms"));
}

}  // namespace
}  // namespace gourmet::testing
