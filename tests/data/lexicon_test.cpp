#include "data/lexicon/learning.h"
#include "data/lexicon/lexicon_file.h"
#include "data/second_source.h"
#include "tests/support/toy_corpus.h"

namespace gourmet::testing {
namespace {

using ::testing::ElementsAre;

std::vector<std::string> shown(const std::vector<LexiconEntry>& entries) {
  std::vector<std::string> lines(entries.size());
  std::ranges::transform(entries, lines.begin(), [](const LexiconEntry& e) {
    return fmt::format("{}={} {}", e.source, e.target, e.probability);
  });
  return lines;
}

TEST(Lexicon, FindsTheLongestWholeWordsThatHaveTheEntrysCapitals) {
  const Lexicon lexicon({{"dog", "Hund", 0.2F},
                         {"dog", "Köter", 0.7F},
                         {"dog", "Hund"},
                         {"hot dog", "Hotdog"},
                         {"hot dog stand", "Bude"},
                         {"US", "USA"},
                         {"l'été", "summer"},
                         {"犬", "dog"},
                         {"rot", "red"}});
  const auto found = [&](const std::string& text, Lexicon::Forms forms = Lexicon::Forms::exact) {
    std::string result;
    for (const Lexicon::Match& match : lexicon.find(text, forms)) {
      result += match.of(text);
      for (const LexiconEntry* entry : match.translations) result += ":" + entry->target;
      result += ' ';
    }
    return result;
  };
  EXPECT_EQ(found("A Hot dog, dogs and a (DOG)."), "Hot dog:Hotdog DOG:Hund:Köter ");
  EXPECT_EQ(found("us in the US, L’ÉTÉ"), "US:USA L’ÉTÉ:summer ");
  EXPECT_EQ(found("黒い犬がいる"), "犬:dog ");
  EXPECT_EQ(found("roten rotieren roß", Lexicon::Forms::inflected), "roten:red ");
}

TEST(LexiconFile, ReadsTheSameEntriesHoweverTheyAreSaved) {
  const Scratch scratch;
  for (const auto& [name, content] : std::vector<std::pair<std::string, std::string>>{
           {"terms.tsv", "Hund\tdog|hound\nBär\tbear\n"},
           {"terms.txt", "\xEF\xBB\xBFsource\ttarget\r\n\r\nHund \tdog | hound\t\r\nBär\tbear"},
           {"excel.tsv", "\"Hund\"\t\"dog|hound\"\n\"Bär\"\t\"bear\"\n"},
           {"notes.tsv", "Notes\tGerman\tEnglish\tpart of speech\na pet\tHund\tdog|hound\tnoun\n\tBär\tbear\n"},
           {"muse.txt", "Hund dog\nHund hound\nBa\u0308r bear\n"},
           {"en-de.tsv", "dog\tHund\nhound\tHund\t1,0\nbear\tBär\t1\nnever\tnie\t0\n"},
           {"terms.tsv", "English\tGerman\ndog\tHund\nhound\tHund\nbear\tBär\n"}}) {
    const LexiconFile file({scratch.write(name, content)});
    for (const char* from : {"de", ""})
      EXPECT_THAT(shown(file.between(from, "en")), ElementsAre("Hund=dog 1", "Hund=hound 1", "Bär=bear 1")) << content;
  }
  const LexiconFile named({scratch.write("es-en.tsv", "no\tno\nsi\tif\n")});
  EXPECT_EQ(named.between("en", "es").size(), 2);
  EXPECT_FALSE(named.serves("de", "en"));
}

TEST(LexiconFile, NamesTheRowAtFault) {
  const Scratch scratch;
  for (const auto& [content, message] :
       std::vector<std::pair<std::string, std::string>>{{"a\tb\nlonely\n", "row 2: it needs a term"},
                                                        {"hot dog Hotdog\n", "row 1"},
                                                        {"a\tb\tnoun\n", "probability"},
                                                        {"a\tb\n\xE4\tb\n", "row 2: it is not UTF-8"},
                                                        {"\n", "no entry"},
                                                        {std::string(999, 'a') + "\tb", "at most 400 bytes"}})
    EXPECT_THAT([&] { LexiconFile({scratch.write("terms.tsv", content)}); }, refuses(message));
}

TEST(Lexicon, TheAlignerFindsEachToyWordsTranslationAndItsTableReadsBack) {
  const std::vector<LexiconEntry> entries =
      learn_lexicon(toy_corpus().directions(Split::train).at(0), toy_corpus().vocabulary(), 2);
  ASSERT_EQ(entries.size(), 24);
  for (LexiconEntry entry : entries) {
    for (char& letter : entry.source) letter = static_cast<char>(letter - 'a' + 'g');
    EXPECT_EQ(entry.source, entry.target);
    EXPECT_GT(entry.probability, 0.95);
  }
  const Scratch scratch;
  EXPECT_EQ(LexiconFile({scratch.write("learned.tsv", to_table(entries, "en", "de"))}).between("de", "en").at(3).target,
            entries[3].source);
}

TEST(SecondSource, ACommandGetsTheTextAndItsTableServesAsAFile) {
  const Vocabulary& vocabulary = toy_corpus().vocabulary();
  const auto command = [&](const std::vector<std::string>& words) {
    SecondSourceConfig config;
    config.mutable_command()->Assign(words.begin(), words.end());
    return SecondSource(config, vocabulary);
  };
  const std::vector<Tokens> sources{vocabulary.encode("ggh $(ls) \"x\""), {}, vocabulary.encode("hgi")};
  const std::vector<Tokens> wanted{vocabulary.encode("aab $(fs) \"x\""), {}, vocabulary.encode("bac")};
  EXPECT_EQ(command({"tr", "g-l", "a-f"}).outputs(sources), wanted);

  EXPECT_EQ(command({"tr", " ", "\n"}).outputs(sources), sources);

  const Scratch scratch;
  SecondSourceConfig file;
  file.set_file(scratch.write("second.tsv", command({"tr", "g-l", "a-f"}).table(sources)));
  EXPECT_EQ(SecondSource(file, vocabulary).outputs(sources), wanted);
  EXPECT_THAT([&] { SecondSource(file, vocabulary).outputs(wanted); }, refuses("has no line for \"aab"));
  EXPECT_THAT([&] { command({"head", "-1"}).outputs(sources); }, refuses("has made 1 lines of 3"));
  EXPECT_THAT([&] { command({"false"}).outputs(sources); }, refuses("failed with status 1"));
}

}  // namespace
}  // namespace gourmet::testing
