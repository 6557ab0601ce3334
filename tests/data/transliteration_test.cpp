#include "data/cleaning.h"
#include "data/text_coder.h"
#include "tests/data/samples.h"

namespace gourmet::testing {
namespace {

std::string rewritten(const std::string& language, const std::string& script, const std::string& text,
                      bool strips = false) {
  return Transliterator::forward({script.empty() ? "" : script_change(language, script), strips})(text);
}

TEST(Transliteration, GivesTheSpellingsThatReadersKnow) {
  EXPECT_EQ(rewritten("hi", "Gujarati", "नमस्ते  दुनिया, Linux १२"), "નમસ્તે દુનિયા, Linux ૧૨");
  EXPECT_EQ(rewritten("te", "Taml", "రాముడు"), "ராமுடு");
  EXPECT_EQ(rewritten("hi", "tamil", "कमल"), "கமல");
  EXPECT_EQ(rewritten("sh", "Cyrl-Latn", "Добар дан"), "Dobar dan");
  EXPECT_EQ(rewritten("zh", "Latin", "你好"), "nǐ hǎo");
  EXPECT_EQ(rewritten("el", "Latin", "Καλημέρα", true), "Kalemera");
  EXPECT_EQ(rewritten("cs", "", "Příliš žluťoučký नमस्ते が", true), "Prilis zlutoucky नमस्ते が");
}

TEST(Transliteration, InuktitutGoesBothWaysByItsOwnStandard) {
  const Transliteration how{script_change("iu", "Latin"), false, true};
  const std::string syllabics = "ᐃᓄᒃᑎᑐᑦ ᓄᓇᕗᑦ ᐃᖃᓗᐃᑦ ᖃᓄᐃᑉᐱᑦ ᐊᖓᔪᖅᑳᖅ ᐅᓪᓛᒃᑯᑦ ᐊᒃᖤᖅ ᐱᙳᐊᖅ ᖁᔭᓐᓇᒦᒃ ᐊᐃᕕᖅ ᓇᓂᓕᐊᖅᐸᐃᑦ";
  const std::string roman =
      "inuktitut nunavut iqaluit qanuippit angajuqqaaq ullaakkut akłaq pinnguaq qujannamiik aiviq naniliaqpait";
  EXPECT_EQ(Transliterator::forward(how)(syllabics), roman);
  EXPECT_EQ(Transliterator::backward(how)(roman), syllabics);
  EXPECT_EQ(Transliterator::forward(how)("ᐯ"), "pai");
}

TEST(Transliteration, AnyTextComesOutClean) {
  Transliterator latin = Transliterator::forward({script_change("ja", "Latin"), true});
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    const std::string text = awkward_text(random);
    const std::string first = latin(text);
    EXPECT_EQ(first, clean_text(first));
    EXPECT_EQ(first, latin(text));
  }
}

TEST(Transliteration, ACorpusRemembersItAndWhetherItCanBeUndone) {
  const Scratch scratch;
  scratch.write("text/train.hi", "भारत घर\nकमल धन\n");
  scratch.write("text/train.mr", "भारत घर आहे\nकमल धन आहे\n");
  scratch.write("text/train.cs", "Indie dům\nlotos bohatství\n");
  PrepareOptions options = small_options(scratch);
  options.scripts = {{"hi", "Gujarati"}, {"mr", "Tamil"}};
  options.strip_diacritics = {"cs"};
  prepare(options);
  const Corpus corpus(options.out);
  EXPECT_EQ(sources(corpus, Split::train, "hi", "cs").at(0), "ભારત ઘર");
  EXPECT_EQ(sources(corpus, Split::train, "cs", "hi").at(0), "Indie dum");
  const auto there_and_back = [&](const std::string& language) {
    TextCoder coder(Vocabulary::parse(corpus.vocabulary().serialize()), language);
    return coder.decode(coder.encode_target("भारत"));
  };
  EXPECT_EQ(there_and_back("hi"), "भारत");
  // Tamil has one letter for four of Marathi's.
  EXPECT_EQ(there_and_back("mr"), "பாரத");

  PrepareOptions again{.inputs = options.inputs, .out = scratch / "again", .vocab = options.out};
  prepare(again);
  EXPECT_EQ(Corpus(again.out).fingerprint(), corpus.fingerprint());
  again.overwrite = true;
  again.scripts = {{"hi", "Latin"}};
  EXPECT_THAT([&] { prepare(again); }, refuses("'hi' written in another way"));

  options.overwrite = true;
  for (const auto& [language, script, message] : {std::tuple{"hi", "Klingon", "is no script"},
                                                  {"ru", "Latin", "no text in 'ru'"},
                                                  {"cs", "Latin", "which script 'cs' is written in"},
                                                  {"hi", "Cyrl-Latn", "changes nothing"},
                                                  {"hi", "Runic", "no rules"}}) {
    options.scripts = {{language, script}};
    EXPECT_THAT([&] { prepare(options); }, refuses(message));
  }
}

}  // namespace
}  // namespace gourmet::testing
