#include "data/prepare.h"

#include "data/corpus_draft.h"
#include "data/store.h"
#include "tests/data/samples.h"

namespace gourmet::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;

class Prepare : public ::testing::Test {
 protected:
  Prepare() { write_pair(scratch, "text/train", "en", "ru", 200); }

  auto preparing() {
    return [this] { prepare(options); };
  }
  auto opening() {
    return [this] { const Corpus corpus(options.out); };
  }
  std::string fresh_fingerprint() {
    options.overwrite = true;
    prepare(options);
    return Corpus(options.out).fingerprint();
  }
  void replace_in(const std::string& name, const std::string& from, const std::string& to) {
    std::string content = read_file(scratch / name);
    scratch.write(name, content.replace(content.find(from), from.size(), to));
  }

  Scratch scratch;
  PrepareOptions options = small_options(scratch);
};

TEST_F(Prepare, KeepsEveryPairAndSplit) {
  write_pair(scratch, "text/greek/train", "el", "en", 50);
  write_pair(scratch, "text/dev", "en", "ru", 7, 1);
  write_pair(scratch, "text/test", "el", "ru", 5, 2);
  const std::string table = format_report(prepare(options));
  EXPECT_THAT(table, ContainsRegex("el-ru +- +- +5 +0 +0 +0 +[0-9.]+ / [0-9.]+ +zero-shot\nen-ru +200 +7 +- "));

  const Corpus corpus(options.out);
  corpus.verify();
  EXPECT_THAT(corpus.vocabulary().languages(), ElementsAre("el", "en", "ru"));
  EXPECT_EQ(sources(corpus, Split::train, "ru", "en"), made_up_sentences("ru", 200));
  EXPECT_EQ(sources(corpus, Split::dev, "en", "ru"), made_up_sentences("en", 7, 1));
  EXPECT_EQ(sources(corpus, Split::test, "el", "ru"), made_up_sentences("el", 5, 2));
  EXPECT_TRUE(corpus.supervised(2, 1));
  EXPECT_FALSE(corpus.supervised(0, 2));
  Lines order;
  int64_t tokens = 0;
  for (const Direction& direction : corpus.directions(Split::train)) {
    order.push_back(fmt::format("{}>{}", direction.source(), direction.target()));
    for (int64_t i = 0; i < direction.size(); ++i) tokens += direction.target_length(i);
    EXPECT_EQ(direction.source_length(3), direction.source_tokens(3).size());
    EXPECT_EQ(direction.target_length(3), direction.target_tokens(3).size());
  }
  EXPECT_THAT(order, ElementsAre("1>0", "0>1", "2>1", "1>2"));
  EXPECT_EQ(tokens, corpus.training_tokens());
}

TEST_F(Prepare, ConcatenatesFilesOverSeveralBlocksOnAnyNumberOfThreads) {
  Lines numbers;
  for (int i = 0; i < store::kBlockSize; ++i) numbers.push_back(std::to_string(i % 1009));
  for (const char* name : {"text/a.en", "text/a.ru"}) scratch.write(name, joined(numbers));
  write_pair(scratch, "text/b", "el", "en", 3000);
  options.keep = {Cause::duplicate, Cause::language, Cause::ratio};
  options.threads = 1;
  const std::string on_one_thread = fresh_fingerprint();
  options.threads = 0;
  EXPECT_EQ(fresh_fingerprint(), on_one_thread);
  EXPECT_TRUE(joined(sources(Corpus(options.out), Split::train, "ru", "en")) ==
              joined(numbers) + joined(made_up_sentences("ru", 200)));
}

TEST_F(Prepare, FingerprintFollowsTrainingTextAlone) {
  const std::string original = fresh_fingerprint();
  scratch.write("text/train.en", "\uFEFF" + joined(made_up_sentences("en", 200), " \r\n") + "\r\n\r\n");
  write_pair(scratch, "text/dev", "en", "ru", 7, 1);
  EXPECT_EQ(fresh_fingerprint(), original);
  options.vocab_size = 0;
  options.vocab = options.out;
  EXPECT_EQ(fresh_fingerprint(), original);
  replace_in("text/train.en", "ta", "ne");
  EXPECT_NE(fresh_fingerprint(), original);
}

TEST_F(Prepare, DropsLongPairsFromTrainingOnly) {
  for (const std::string stem : {"text/more", "text/dev"}) {
    scratch.write(stem + ".en", joined({"ta", joined(Lines(100, "ta"), " "), joined(Lines(1025, "ta"), " ")}));
    scratch.write(stem + ".ru", joined(Lines(3, "да")));
  }
  options.max_length = 99;
  options.keep = {Cause::overlap};
  const PairReport report = prepare(options).pairs.at(0);
  EXPECT_EQ(report.splits[Split::train].kept, 201);
  EXPECT_EQ(report.splits[Split::train].dropped[Cause::too_long], 2);
  EXPECT_EQ(report.splits[Split::dev].kept, 2);
  EXPECT_EQ(Corpus(options.out).max_length(), 99);
}

TEST_F(Prepare, TakesOverAVocabulary) {
  prepare(options);
  const Vocabulary original = Corpus(options.out).vocabulary();
  write_pair(scratch, "tests/test", "en", "ru", 5);
  prepare({.inputs = {{scratch / "tests"}}, .out = scratch / "same", .vocab = options.out});
  EXPECT_EQ(Corpus(scratch / "same").vocabulary().serialize(), original.serialize());

  write_pair(scratch, "greek/train", "el", "en", 5);
  prepare({.inputs = {{scratch / "greek"}}, .out = scratch / "other", .vocab = options.out / "vocabulary.model"});
  const Corpus other(scratch / "other");
  EXPECT_EQ(other.vocabulary().sentencepiece_model(), original.sentencepiece_model());
  EXPECT_EQ(sources(other, Split::train, "el", "en"), made_up_sentences("el", 5));
}

TEST_F(Prepare, RefusesALanguageWithNoTrainingText) {
  write_pair(scratch, "text/test", "el", "ru", 5);
  EXPECT_THAT(preparing(), refuses("'el', of the pair el-ru, has no training text"));
  scratch.write("text/more.el", "\n");
  scratch.write("text/more.ru", "да\n");
  EXPECT_THAT(preparing(), refuses("empty or too long"));
  EXPECT_FALSE(fs::exists(options.out));
}

TEST_F(Prepare, RefusesWrongOptions) {
  const auto with = [&](PrepareOptions changed) {
    changed.inputs = options.inputs;
    changed.out = options.out;
    return [changed] { prepare(changed); };
  };
  EXPECT_THAT(with({.vocab_size = 100}), refuses("--vocab-size is 100"));
  EXPECT_THAT(with({.vocab_size = 500, .vocab = "a.model"}), refuses("leave out --vocab-size"));
  EXPECT_THAT(with({.vocab = scratch / "text/train.en"}), refuses("train.en: not a SentencePiece model"));
  EXPECT_THAT(with({.max_length = 0}), refuses("--max-length"));
  EXPECT_THAT(with({.temperature = 0}), refuses("--temperature"));
  EXPECT_THAT(with({.threads = -1}), refuses("--threads"));
}

TEST_F(Prepare, NeverHarmsWhatIsThere) {
  const std::string original = fresh_fingerprint();
  options.overwrite = false;
  EXPECT_THAT(preparing(), refuses("--overwrite"));
  options.overwrite = true;
  scratch.write("text/train.en", "one line\n");
  EXPECT_THAT(preparing(), refuses("must match"));
  scratch.write("corpus/notes.txt", "");
  EXPECT_THAT(preparing(), refuses("notes.txt, which is no part of the corpus"));
  EXPECT_EQ(Corpus(options.out).fingerprint(), original);
  options.out = scratch / "text";
  EXPECT_THAT(preparing(), refuses("is not a corpus"));
  EXPECT_EQ(std::distance(fs::directory_iterator(scratch.path()), {}), 2);
}

TEST_F(Prepare, HasOneWriterAndFillsAnEmptyFolder) {
  {
    const Workspace workspace(options.out);
    const CorpusDraft draft(workspace, false);
    EXPECT_THAT(preparing(), refuses("another process"));
    EXPECT_TRUE(fs::exists(workspace.corpus()));
  }
  fs::create_directory(options.out);
  options.out += "/";
  EXPECT_EQ(prepare(options).pairs.size(), 1);
}

TEST_F(Prepare, PicksUpWhatAFailedAttemptFinishedUnlessItHasChanged) {
  write_pair(scratch, "text/greek", "el", "en", 50);
  write_pair(scratch, "text/german", "de", "en", 60);
  write_pair(scratch, "text/french", "en", "fr", 70);
  prepare({.inputs = options.inputs, .out = scratch / "first", .vocab_size = options.vocab_size});
  options = {.inputs = options.inputs, .out = options.out, .vocab = scratch / "first", .threads = 1};
  options.keep = {Cause::language};
  // This fault shows only at the very end.
  scratch.write("text/broken.en", "ta\n");
  scratch.write("text/broken.fi", "\n");
  EXPECT_THAT(preparing(), refuses("has no training text"));
  const fs::path draft = Workspace(options.out).corpus();
  const auto written_at = fs::last_write_time(draft / "en.ru.h5");

  fs::remove(scratch / "text/broken.en");
  fs::remove(scratch / "text/broken.fi");
  const auto date = fs::last_write_time(scratch / "text/greek.en");
  replace_in("text/greek.en", "ta", "ne");
  fs::last_write_time(scratch / "text/greek.en", date);
  fs::resize_file(draft / "de.en.h5", 100);
  const std::string report = format_report(prepare(options));
  EXPECT_EQ(fs::last_write_time(options.out / "en.ru.h5"), written_at);
  EXPECT_FALSE(fs::exists(draft));

  options.out = scratch / "unbroken";
  EXPECT_EQ(format_report(prepare(options)), report);
  EXPECT_EQ(checksums_in(scratch / "corpus"), checksums_in(options.out));
}

TEST_F(Prepare, AddsAPairAndLeavesTheOthersAlone) {
  options.max_length = 200;
  prepare(options);
  const auto written_at = fs::last_write_time(options.out / "en.ru.h5");
  write_pair(scratch, "text/more/train", "el", "en", 50);
  prepare({.inputs = options.inputs, .out = scratch / "at once", .vocab = options.out, .max_length = 200});

  options = {.inputs = {{scratch / "text/more"}}, .out = options.out, .add = true};
  EXPECT_EQ(prepare(options).languages, 3);
  EXPECT_EQ(fs::last_write_time(options.out / "en.ru.h5"), written_at);
  EXPECT_EQ(checksums_in(options.out), checksums_in(scratch / "at once"));

  write_pair(scratch, "text/more/train", "el", "en", 9);
  EXPECT_THAT(preparing(), refuses("already has the pair el-en"));
  options.overwrite = true;
  prepare(options);
  EXPECT_EQ(sources(Corpus(options.out), Split::train, "el", "en"), made_up_sentences("el", 9));
  EXPECT_EQ(sources(Corpus(options.out), Split::train, "ru", "en"), made_up_sentences("ru", 200));
}

TEST_F(Prepare, RecoversACorpusThatWasBeingReplaced) {
  prepare(options);
  fs::create_directory(Workspace(options.out).root());
  fs::rename(options.out, Workspace(options.out).root() / "old");
  write_pair(scratch, "more/train", "el", "en", 50);
  prepare({.inputs = {{scratch / "more"}}, .out = options.out, .add = true});
  EXPECT_EQ(Corpus(options.out).directions(Split::train).size(), 4);
}

TEST_F(Prepare, DamageIsNamed) {
  EXPECT_THAT(opening(), refuses("does not exist"));
  EXPECT_THAT([&] { Corpus(scratch / "text"); }, refuses("is not a corpus"));
  prepare(options);
  std::string pair = read_file(options.out / "en.ru.h5");
  scratch.write("corpus/en.ru.h5", pair.replace(pair.size() - 2, 2, "\xFF\xFF"));
  const Corpus corpus(options.out);
  EXPECT_THAT([&] { corpus.verify(); }, refuses("en.ru.h5 differs from its checksum"));
  EXPECT_THAT([&] { sources(corpus, Split::train, "ru", "en"); }, refuses("outside the vocabulary"));
  replace_in("corpus/vocabulary.pb", "identity", "idemtity");
  EXPECT_THAT(opening(), refuses("vocabulary.pb differs"));
  scratch.write("corpus/en.ru.h5", pair.substr(0, 100));
  EXPECT_THAT(opening(), refuses("en.ru.h5 has 100 bytes"));
  fs::remove(options.out / "en.ru.h5");
  EXPECT_THAT(opening(), refuses("en.ru.h5 is missing"));
  replace_in("corpus/corpus.json", "\"format_version\": 1", "\"format_version\": 99");
  EXPECT_THAT(opening(), refuses("update Gourmet"));
}

TEST(Store, WidensTokensForALargeVocabulary) {
  const Scratch scratch;
  for (const int pieces : {65536, 65537}) {
    store::create(scratch / "pair.h5");
    store::SplitWriter writer(scratch / "pair.h5", Split::train, pieces);
    const Tokens tokens{0, pieces - 1};
    writer.add(std::array{std::span(tokens).first(1), std::span(tokens).last(1)});
    writer.finish();
    const MappedFile file(scratch / "pair.h5");
    const auto blocks = store::find_blocks(scratch / "pair.h5", file.bytes(), {{1, 0, 0}}, store::kBlockSize);
    EXPECT_EQ(blocks[Split::train].at(0).tokens,
              pieces == 65536 ? std::string("\0\0\xFF\xFF", 4) : std::string("\0\0\0\0\0\0\1\0", 8));
  }
}

TEST(RealText, Multi30kZeroPrepares) {
  if (!fs::exists(shared_data("multi30k-zero"))) GTEST_SKIP() << "needs ../shared/data/multi30k-zero";
  const Scratch scratch;
  const PrepareReport report = prepare({.inputs = {{shared_data("multi30k-zero")}}, .out = scratch / "corpus"});
  EXPECT_EQ(report.pieces, 4000);
  EXPECT_THAT(format_report(report), ContainsRegex("total +289[5-9][0-9] +3042 +6000 +0 +0 +0 "));
}

}  // namespace
}  // namespace gourmet::testing
