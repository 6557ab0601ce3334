#include "evaluation/metrics.h"

#include <cmath>

#include "common/random.h"
#include "tests/evaluation/shared_lines.h"

namespace gourmet::testing {
namespace {

using Strings = std::vector<std::string>;

struct Corpus {
  Strings hypotheses;
  Strings references;
};

const Strings kAllMetrics = {"13a", "zh", "intl", "char", "none", "chrf", "chrf++", "ter"};

Score score(const std::string& metric, const Corpus& corpus) {
  for (const auto& [name, tokenizer] : kTokenizerNames) {
    if (metric == name) return bleu(corpus.hypotheses, corpus.references, tokenizer);
  }
  if (metric == "ter") return ter(corpus.hypotheses, corpus.references);
  return chrf(corpus.hypotheses, corpus.references, metric == "chrf++" ? 2 : 0);
}

std::string oracle_input(const std::vector<Corpus>& corpora) {
  std::string input;
  for (const Corpus& corpus : corpora) {
    for (size_t i = 0; i < corpus.references.size(); ++i) {
      for (const std::string& line : {corpus.hypotheses[i], corpus.references[i]}) {
        for (const unsigned char byte : line)
          input.append({"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]});
        input += ',';
      }
    }
    input.back() = '\n';
  }
  return input;
}

void expect_agreement(const std::vector<Corpus>& corpora, const Strings& metrics = kAllMetrics) {
  Strings command = {"env", "python3", source_folder() / "tests/evaluation/sacrebleu_oracle.py"};
  command.insert(command.end(), metrics.begin(), metrics.end());
  const Outcome oracle = run(command, oracle_input(corpora));
  if (oracle.status == 127) GTEST_SKIP() << "no python3 with sacreBLEU on PATH";
  ASSERT_EQ(oracle.status, 0) << oracle.err;
  const Strings answers = lines_of(oracle.out);
  ASSERT_EQ(answers.size(), corpora.size() * metrics.size());
  for (size_t i = 0; i < answers.size(); ++i) {
    const Corpus& corpus = corpora[i / metrics.size()];
    const Score ours = score(metrics[i % metrics.size()], corpus);
    ASSERT_NEAR(ours.value, std::stod(answers[i]), 1e-9)
        << ours.signature << "\nhypothesis: " << corpus.hypotheses[0] << "\nreference: " << corpus.references[0];
    ASSERT_THAT(answers[i], ::testing::HasSubstr(' ' + ours.signature.substr(0, ours.signature.find("gourmet"))));
  }
}

Strings draw(const Strings& inventory, size_t count, RandomKey key) {
  Strings pieces;
  for (size_t i = 0; i < count; ++i) pieces.push_back(inventory[key.with(i).below(inventory.size())]);
  return pieces;
}

/// Moves phrases, and drops, adds and replaces pieces.
Strings perturb(Strings pieces, const Strings& inventory, size_t edits, RandomKey key) {
  for (size_t edit = 0; edit < edits && !pieces.empty(); ++edit) {
    const RandomKey choice = key.with(edit);
    const auto here = pieces.begin() + choice.with("where").below(pieces.size());
    const auto end = here + choice.with("reach").below(std::min<size_t>(70, pieces.end() - here)) + 1;
    const std::string other = draw(inventory, 1, choice)[0];
    switch (choice.below(4)) {
      case 0:
        std::rotate(here, here + choice.with("cut").below(std::min<size_t>(14, end - here)), end);
        break;
      case 1:
        pieces.erase(here);
        break;
      case 2:
        pieces.insert(here, other);
        break;
      default:
        *here = other;
    }
  }
  return pieces;
}

std::string join(const Strings& pieces, std::string_view separator) {
  std::string text;
  for (const std::string& piece : pieces) text.append(piece).append(separator);
  return text;
}

Strings numbered_words(size_t count) {
  Strings words;
  for (size_t i = 0; i < count; ++i) words.push_back("w" + std::to_string(i));
  return words;
}

TEST(Metrics, GiveTheValuesOfAWorkedExample) {
  const Corpus corpus{{"on the mat the cat sat"}, {"the cat sat on the mat"}};
  EXPECT_NEAR(score("13a", corpus).value, 100 * std::pow(6. / 6 * 4 / 5 * 2 / 4 * 0.5 / 3, 0.25), 1e-9);
  EXPECT_NEAR(score("ter", corpus).value, 100. / 6, 1e-9);
  EXPECT_NEAR(score("chrf", {{"ab"}, {"ba"}}).value, 50, 1e-9);
  EXPECT_THAT(score("zh", corpus).signature,
              ::testing::StartsWith("nrefs:1|case:mixed|eff:no|tok:zh|smooth:exp|version:gourmet-"));
}

TEST(Metrics, TakeNoLinesAndBrokenBytesButNotUnequalSides) {
  for (const std::string& metric : kAllMetrics) {
    EXPECT_EQ(score(metric, {}).value, 0);
    EXPECT_EQ(score(metric, {{"a b c \xe4\xb8 d"}, {"a b c \uFFFD d"}}).value, metric == "ter" ? 0 : 100);
    EXPECT_THROW(score(metric, {{"a"}, {}}), std::invalid_argument);
  }
}

TEST(Metrics, TellComposedLettersFromDecomposedOnes) {
  EXPECT_TRUE(evaluation::is_nfc("caf\u00e9"));
  EXPECT_FALSE(evaluation::is_nfc("cafe\u0301"));
  EXPECT_EQ(score("ter", {{"caf\u00e9"}, {"cafe\u0301"}}).value, 100);
}

TEST(Metrics, ChooseATokenizerByLanguage) {
  for (const char* code : {"zh", "zh-Hans", "zho_Hans", "ZH_tw", "cmn", "yue"}) {
    EXPECT_EQ(tokenizer_for(code), Tokenizer::chinese) << code;
  }
  for (const char* code : {"ja", "jpn_Jpan", "th", "km", "my", "lo", "dz", "bo"}) {
    EXPECT_EQ(tokenizer_for(code), Tokenizer::characters) << code;
  }
  for (const char* code : {"de", "ko", "zha", "jav", ""}) EXPECT_EQ(tokenizer_for(code), Tokenizer::standard) << code;
}

TEST(Metrics, MatchSacrebleuOnEdgeCases) {
  const Strings lines = {"",
                         " \u00a0",
                         "a",
                         "a b c",
                         "a b c d",
                         "d c b a e",
                         "A b. C, d!",
                         "x y z w v",
                         " .5 a b c 5. ",
                         "( a b c d ) (a) .b",
                         "&amp;lt; &amp;quot; a < b \"",
                         "a b-\nc <skip<skipped>ped> d-\n"};
  std::vector<Corpus> corpora;
  for (const std::string& hypothesis : lines) {
    for (const std::string& reference : lines) {
      corpora.push_back({{hypothesis}, {reference}});
      corpora.push_back({{hypothesis, "a b c d e f g"}, {reference, "a b c x e f g"}});
    }
  }
  expect_agreement(corpora);
}

TEST(Metrics, MatchSacrebleuOnAwkwardText) {
  Strings inventory = {"the",    "The",    "été",    "ÉTÉ",    "ΟΔΟΣ",   "οδος",   "İ",         "i̇",      "ß",
                       "Дом",    "дом",    "كتاب",   "،",      "٣",      "½",      "ไทย",       "हिन्दी",  "।",
                       "中",     "文",     "。",     "，",     "か",     "한",     "𠀀",        "😀",     "—",
                       "“",      "€",      "«",      "3",      "14",     "7",      ".",         ",",      "-",
                       "..",     "&amp;",  "&quot;", "&lt;",   "&gt;",   "amp;",   "<skipped>", "\t",     "\n",
                       "\r",     "\x1c",   "\x1f",   "\u0085", "\u00a0", "\u1680", "\u180e",    "\u2000", "\u200b",
                       "\u2028", "\u202f", "\u3000", "\ufeff", {'\0'}};
  inventory.insert(inventory.end(), 30, " ");
  for (const char mark : std::string_view("!\"#$%&'()*+/:;<=>?@[\\]^_`{|}~")) inventory.emplace_back(1, mark);
  const Strings numbers = {"1", "2", "a", ".", ",", "-", " ", "(", "中"};
  std::vector<Corpus> corpora;
  for (size_t i = 0; i < 600; ++i) {
    const RandomKey key = RandomKey(1).with(i);
    const Strings& pieces = i % 3 == 0 ? numbers : inventory;
    const Strings reference = draw(pieces, key.below(40), key.with("reference"));
    corpora.push_back({{join(perturb(reference, pieces, i % 7, key), "")}, {join(reference, "")}});
  }
  expect_agreement(corpora);
}

TEST(Metrics, MatchSacrebleuOnWhichCharactersAreChineseOrSpace) {
  std::vector<Corpus> corpora;
  for (unsigned block = 0x800; block < 0x10000; block += 0x400) {
    if (block >= 0xd800 && block < 0xe000) continue;
    std::string text;
    for (unsigned c = block; c < block + 0x400; ++c) {
      text.append({'a', static_cast<char>(0xe0 | c >> 12), static_cast<char>(0x80 | (c >> 6 & 63)),
                   static_cast<char>(0x80 | (c & 63)), 'a', ' '});
    }
    corpora.push_back({{"a b c d " + text}, {"a b c d"}});
  }
  expect_agreement(corpora, {"zh"});
}

TEST(Metrics, MatchSacrebleuOnShiftsAndTheirLimits) {
  std::vector<Corpus> corpora;
  for (size_t i = 0; i < 200; ++i) {
    // Few different words make ties and use up the tries; long sentences reach the beam and the farthest match.
    const RandomKey key = RandomKey(2).with(i);
    const bool long_sentence = i % 10 == 0;
    const Strings words = numbered_words(long_sentence ? (i % 50 == 0 ? 5 : 300) : 2 + key.with("words").below(12));
    const Strings reference = draw(words, long_sentence ? 40 + key.below(70) : key.below(18), key.with("reference"));
    corpora.push_back({{join(perturb(reference, words, 2 + i % 11, key), " ")}, {join(reference, " ")}});
  }
  const Strings words = numbered_words(130);
  for (const int start : {0, 24, 25, 26, 50, 51, 100}) {
    for (const int length : {1, 2, 3, 30}) {
      const std::string part = join({words.begin() + start, words.begin() + start + length}, " ");
      corpora.push_back({{part}, {join(words, " ")}});
      if (length < 30) corpora.push_back({{join(words, " ")}, {part}});
    }
  }
  expect_agreement(corpora, {"ter"});
}

TEST(Metrics, MatchSacrebleuOnRealText) {
  if (!fs::exists(shared_data("mini100"))) GTEST_SKIP() << "no ../shared/data/mini100";
  std::vector<Corpus> corpora;
  for (const char* name : {"ar-en/opus.ar-en-test.ar", "de-en/opus.de-en-test.de", "el-en/opus.el-en-test.el",
                           "en-hi/opus.en-hi-test.hi", "en-ja/opus.en-ja-test.ja", "en-km/opus.en-km-test.km",
                           "en-ru/opus.en-ru-test.ru", "en-tr/opus.en-tr-test.tr", "en-zh/opus.en-zh-test.zh"}) {
    Corpus& corpus = corpora.emplace_back();
    corpus.references = shared_lines(std::string("mini100/supervised/") + name + ".gz", 200);
    ASSERT_FALSE(corpus.references.empty()) << name;
    for (const std::string& reference : corpus.references) {
      const RandomKey key = RandomKey(3).with(reference);
      std::string spaced = reference;
      std::ranges::replace(spaced, ' ', '\n');
      corpus.hypotheses.push_back(join(perturb(lines_of(spaced), corpus.references, key.below(3), key), " "));
    }
  }
  expect_agreement(corpora);
}

}  // namespace
}  // namespace gourmet::testing
