#include <sentencepiece_trainer.h>

#include <algorithm>
#include <map>

#include "data/caching_encoder.h"
#include "data/cleaning.h"
#include "data/merge_learning.h"
#include "data/piece_splitter.h"
#include "data/vocabulary_training.h"
#include "tests/data/samples.h"

namespace gourmet::testing {
namespace {

Lines bilingual_text() {
  Lines lines = made_up_sentences("en", 400);
  std::ranges::copy(made_up_sentences("ru", 400), std::back_inserter(lines));
  return lines;
}

Vocabulary train_on(const Lines& lines, int size) {
  std::vector<WordCount> words;
  for (const std::string& line : lines) {
    for_each_word(line, [&](std::string_view word) { words.push_back({std::string(word), 1}); });
  }
  return train_vocabulary(words, size);
}

Vocabulary bilingual_vocabulary() {
  const Vocabulary vocabulary = train_on(bilingual_text(), 500);
  std::map<std::string, PieceCounts> counts;
  for (const char* language : {"en", "ru"}) {
    counts[language].resize(vocabulary.pieces());
    for (const Token token : vocabulary.encode(joined(made_up_sentences(language, 400)))) ++counts[language][token];
  }
  return vocabulary.with_languages(counts);
}

std::string train_with_sentencepiece(const std::string& flags) {
  std::string model;
  sentencepiece::SetMinLogLevel(2);
  EXPECT_TRUE(sentencepiece::SentencePieceTrainer::Train("--model_type=bpe --vocab_size=500 --num_threads=1 " + flags,
                                                         bilingual_text(), &model)
                  .ok());
  return model;
}

TEST(Vocabulary, AnyTextSurvivesTheRoundTripAndEncodesAsInSentencePiece) {
  const Vocabulary vocabulary = bilingual_vocabulary();
  sentencepiece::SentencePieceProcessor reference;
  ASSERT_TRUE(reference.LoadFromSerializedProto(vocabulary.sentencepiece_model()).ok());
  CachingEncoder cache(vocabulary);
  for (unsigned seed = 0; seed < 2000; ++seed) {
    std::mt19937 random(seed);
    const std::string text = awkward_text(random) + made_up_sentences(seed % 2 == 0 ? "en" : "ru", 1, seed)[0];
    const std::string clean = clean_text(text);
    const Tokens tokens = vocabulary.encode(text);
    ASSERT_EQ(vocabulary.decode(tokens), clean);
    ASSERT_EQ(reference.DecodeIds(tokens), clean);
    ASSERT_EQ(std::ranges::count(tokens, vocabulary.end_of_sentence()), 0);
    if (!clean.contains("\u2581")) {
      ASSERT_EQ(tokens, reference.EncodeAsIds(clean));
    }
    Tokens cached;
    cache.encode(clean, cached);
    ASSERT_EQ(cached, tokens);
  }
  EXPECT_THAT([&] { vocabulary.encode("caf\xE9"); }, refuses("not UTF-8"));
}

TEST(Vocabulary, AnyPiecesDecodeToCleanTextAndRespellToTheSame) {
  const Vocabulary vocabulary = bilingual_vocabulary();
  for (unsigned seed = 0; seed < 2000; ++seed) {
    std::mt19937 random(seed);
    Tokens tokens(random() % 12);
    for (Token& token : tokens) token = static_cast<Token>(random() % vocabulary.size());
    const std::string text = vocabulary.decode(tokens);
    ASSERT_TRUE(is_utf8(text));
    ASSERT_EQ(clean_text(text), text);
    for (const Language language : {0, 1}) {
      const Tokens respelt = vocabulary.respell(tokens, language);
      ASSERT_EQ(vocabulary.decode(respelt), text);
      for (const Token token : respelt) {
        ASSERT_TRUE(std::ranges::binary_search(vocabulary.language_pieces(language), token));
      }
      ASSERT_EQ(vocabulary.respell(respelt, language), respelt);
    }
  }
}

TEST(Vocabulary, BlankPiecesAreThoseThatDecodeToNothing) {
  const Vocabulary vocabulary = bilingual_vocabulary();
  for (Token token = 0; token < vocabulary.size(); ++token) {
    EXPECT_EQ(vocabulary.is_blank(token), vocabulary.decode(Tokens{token}).empty()) << token;
  }
}

TEST(Vocabulary, LanguagePiecesLeaveOutNoise) {
  const Vocabulary vocabulary = train_on(bilingual_text(), 500);
  PieceCounts counts(vocabulary.pieces());
  counts[400] = 100'000;
  counts[401] = 8;
  counts[402] = 3;
  counts[403] = 2;
  const Vocabulary with_english = vocabulary.with_languages({{"en", counts}});
  const auto own = with_english.language_pieces(0);
  EXPECT_EQ(own.size(), 256 + 2 + 2);
  EXPECT_EQ(own.back(), 401);
  EXPECT_TRUE(std::ranges::binary_search(own, vocabulary.end_of_sentence()));
}

TEST(PieceSplitter, KeepsTheTextAndSplitsAtItsRate) {
  const Vocabulary vocabulary = bilingual_vocabulary();
  const PieceSplitter splitter(vocabulary, 0.3);
  for (unsigned seed = 0; seed < 500; ++seed) {
    std::mt19937 random(seed);
    const Tokens tokens = vocabulary.encode(awkward_text(random) + made_up_sentences("ru", 1, seed)[0]);
    ASSERT_EQ(vocabulary.decode(splitter(tokens, RandomKey(seed), 1000)), vocabulary.decode(tokens));
    ASSERT_EQ(splitter(tokens, RandomKey(seed), tokens.size()), tokens);
  }
  const Token piece = vocabulary.pieces() - 1;
  const Tokens sampled = splitter(Tokens(10000, piece), RandomKey(1), SIZE_MAX);
  EXPECT_NEAR(std::ranges::count(sampled, piece), 7000, 200);
  EXPECT_EQ(PieceSplitter(vocabulary, 1)(vocabulary.encode("tanemi"), RandomKey(1), 100).size(), 7);
}

TEST(Vocabulary, ParsesWhatItSerialises) {
  const std::string bytes = bilingual_vocabulary().serialize();
  const Vocabulary parsed = Vocabulary::parse(bytes);
  EXPECT_EQ(parsed.serialize(), bytes);
  EXPECT_EQ(parsed.size(), 502);
  EXPECT_EQ(parsed.source_tag(0, parsed.language("ru")), 501);
  EXPECT_THAT([&] { parsed.language("de"); }, refuses("en, ru"));
  EXPECT_THAT([&] { Vocabulary::parse(bytes.substr(0, 1000)); }, refuses("damaged"));
}

TEST(Vocabulary, TakesOnlyModelsThatKeepText) {
  const auto load = [](const char* flags) { Vocabulary::from_sentencepiece(train_with_sentencepiece(flags)); };
  EXPECT_THAT([&] { load("--normalization_rule_name=identity"); }, refuses("no byte fallback"));
  EXPECT_THAT([&] { load("--byte_fallback=true"); }, refuses("changes text"));
  EXPECT_THAT([] { Vocabulary::from_sentencepiece("text"); }, refuses("not a SentencePiece model"));
}

TEST(VocabularyTraining, CompressesAsWellAsSentencePiece) {
  const Vocabulary reference = Vocabulary::from_sentencepiece(
      train_with_sentencepiece("--byte_fallback=true --normalization_rule_name=identity"));
  const std::string text = joined(bilingual_text());
  EXPECT_LT(train_on(bilingual_text(), 500).encode(text).size(), 1.01 * reference.encode(text).size());
}

TEST(VocabularyTraining, LittleTextGivesFewerPieces) { EXPECT_LT(train_on({"a b", "\u2581"}, 8000).pieces(), 300); }

/// Counts every pair afresh for each merge.
Lines plain_merges(Lines pieces, std::vector<Segment> segments, size_t size) {
  while (pieces.size() < size) {
    std::map<std::pair<int, int>, int64_t> counts;
    for (const auto& [symbols, count] : segments) {
      for (size_t i = 1; i < symbols.size(); ++i) counts[{symbols[i - 1], symbols[i]}] += count;
    }
    if (counts.empty()) break;
    const auto [left, right] = std::ranges::max_element(counts, {}, [](auto& entry) { return entry.second; })->first;
    const std::string spelling = pieces[left] + pieces[right];
    const auto piece = static_cast<int32_t>(std::ranges::find(pieces, spelling) - pieces.begin());
    if (piece == std::ssize(pieces)) pieces.push_back(spelling);
    for (auto& [symbols, count] : segments) {
      for (int i = 1; i < std::ssize(symbols); ++i) {
        if (symbols[i - 1] != left || symbols[i] != right) continue;
        symbols[i - 1] = piece;
        symbols.erase(symbols.begin() + i);
      }
    }
  }
  return pieces;
}

TEST(VocabularyTraining, MergesMatchThePlainAlgorithm) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    std::vector<Segment> segments(30);
    for (Segment& segment : segments) {
      segment = {std::vector<int32_t>(1 + random() % 12), static_cast<int64_t>(1 + random() % 4)};
      for (int32_t& piece : segment.pieces) piece = static_cast<int32_t>(random() % 3);
    }
    ASSERT_EQ(learn_merges({"a", "b", "c"}, segments, 80), plain_merges({"a", "b", "c"}, segments, 80)) << seed;
  }
}

TEST(WordSample, SharesFollowTheTemperature) {
  const Scratch scratch;
  // Each sentence is one word: its language's code.
  for (const auto& [language, count] : {std::pair{"de", 16000}, {"fr", 500}}) {
    scratch.write(fmt::format("{0}/train.{0}", language), joined(Lines(count, language)));
    scratch.write(fmt::format("{}/train.en", language), joined(Lines(count, "en")));
  }
  for (const double temperature : {1.0, 5.0}) {
    for (const int64_t bound : {15'000, 1'000'000}) {
      std::vector<PairInput> pairs = find_inputs({{scratch.path()}}, {}).pairs;
      const WordSample sample = sample_words(pairs, Survey(pairs, 0, {}), temperature, bound);
      ASSERT_EQ(sample.words.size(), 3);
      EXPECT_EQ(sample.training_pairs, 16500);
      const double french_to_german = static_cast<double>(sample.words[2].count) / sample.words[0].count;
      EXPECT_NEAR(french_to_german / std::pow(500.0 / 16000, 1 / temperature), 1, 0.12);
    }
  }
}

}  // namespace
}  // namespace gourmet::testing
