#include "tests/data/samples.h"

namespace gourmet::testing {
namespace {

size_t pieces_of(const Vocabulary& vocabulary, const Lines& lines) {
  size_t count = 0;
  for (const std::string& line : lines) count += vocabulary.encode(line).size();
  return count;
}

TEST(NewPieces, ShortenTheNewLanguageAndLeaveTheOldOnesCutAsTheyWere) {
  // One in a new script, and one in the old.
  for (const std::string language : {"ru", "fr"}) {
    const Scratch scratch;
    write_pair(scratch, "text/train", "de", "en", 300);
    write_pair(scratch, "more/train", language, "en", 300, 1);
    prepare(small_options(scratch));
    const Vocabulary old = Corpus(scratch / "corpus").vocabulary();
    prepare({.inputs = {{scratch / "more"}}, .out = scratch / "corpus", .new_pieces = 100, .add = true});

    const Corpus corpus(scratch / "corpus");
    const Vocabulary& grown = corpus.vocabulary();
    ASSERT_EQ(grown.pieces(), old.pieces() + 100);
    for (Token piece = 0; piece < old.pieces(); ++piece) ASSERT_EQ(grown.name(piece), old.name(piece));
    for (const Direction& direction : corpus.directions(Split::train)) {
      const bool is_new = grown.languages()[direction.target()] == language;
      for (int64_t i = 0; i < direction.size(); ++i) {
        const Tokens tokens = direction.target_tokens(i);
        ASSERT_EQ(grown.encode(grown.decode(tokens)), tokens);
        ASSERT_TRUE(is_new || old.encode(grown.decode(tokens)) == tokens);
      }
    }
    const Lines text = sources(corpus, Split::train, language, "en");
    EXPECT_THAT(text, ::testing::IsSubsetOf(lines_of(read_file(scratch / ("more/train." + language)))));
    EXPECT_LT(pieces_of(grown, text), pieces_of(old, text) * (language == "ru" ? 0.5 : 1));
  }
}

TEST(NewPieces, NeedAVocabularyAndANewLanguage) {
  const Scratch scratch;
  write_pair(scratch, "text/train", "de", "en", 50);
  PrepareOptions options = small_options(scratch);
  prepare(options);
  options = {.inputs = options.inputs, .out = scratch / "other", .new_pieces = 10};
  EXPECT_THAT([&] { prepare(options); }, refuses("give --add or --vocab"));
  options.vocab = scratch / "corpus";
  EXPECT_THAT([&] { prepare(options); }, refuses("no language that is new"));
}

}  // namespace
}  // namespace gourmet::testing
