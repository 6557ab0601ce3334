#include "data/noise.h"

#include <cmath>
#include <set>

#include "tests/support/toy_corpus.h"

namespace gourmet::testing {
namespace {

class Noise : public ::testing::Test {
 protected:
  /// The words' numbers after the noise, with -1 for a blank.
  std::vector<int> words(const WordNoise& noise, uint64_t seed) const {
    std::vector<int> found;
    for (const Token token : noise(tokens, vocabulary, RandomKey(seed))) {
      const std::string& text = vocabulary.spelling(token);
      if (token == vocabulary.unknown()) found.push_back(-1);
      if (text.size() == 1 && text[0] >= '0' && text[0] <= '9') found.push_back(text[0] - '0');
    }
    return found;
  }

  const Vocabulary& vocabulary = toy_corpus().vocabulary();
  /// Each word has several pieces.
  Tokens tokens = vocabulary.encode("0 1 2 3 4 5 6 7 8 9");
};

TEST_F(Noise, NoWordMovesFurtherThanItsLimitAndSomeMoveThatFar) {
  EXPECT_EQ(WordNoise()(tokens, vocabulary, RandomKey(1)), tokens);
  for (const int limit : {1, 3}) {
    int furthest = 0;
    for (int seed = 0; seed < 2000; ++seed) {
      const std::vector<int> order = words({.shuffle = limit}, seed);
      ASSERT_EQ(std::set(order.begin(), order.end()).size(), 10);
      for (int i = 0; i < 10; ++i) furthest = std::max(furthest, std::abs(order[i] - i));
    }
    EXPECT_EQ(furthest, limit);
  }
}

TEST_F(Noise, WordsAreDroppedAndBlankedAtTheirRatesAndOneStays) {
  double left = 0;
  double blank = 0;
  for (int seed = 0; seed < 2000; ++seed) {
    const std::vector<int> found = words({.drop = 0.2, .blank = 0.1}, seed);
    left += static_cast<double>(found.size());
    blank += static_cast<double>(std::ranges::count(found, -1));
    EXPECT_EQ(words({.drop = 1}, seed).size(), 1);
  }
  EXPECT_NEAR(left / 20000, 0.8, 0.01);
  EXPECT_NEAR(blank / left, 0.1, 0.01);
}

TEST_F(Noise, SpansHideTheirShareWithPoissonLengthsAndKeepTheOrder) {
  std::string text;
  for (int i = 0; i < 1000; ++i) text += fmt::format("{} ", i % 10);
  tokens = vocabulary.encode(text);
  // A lone mask shows its span's length, up to tens, by the words on either side.
  std::vector<double> counts(10);
  double spans = 0;
  for (int seed = 0; seed < 100; ++seed) {
    const std::vector<int> found = words({.spans = 0.35}, seed);
    ASSERT_EQ(std::ssize(found) - std::ranges::count(found, -1), 650);
    for (size_t i = 1; i + 1 < found.size(); ++i) {
      if (found[i - 1] < 0 || found[i + 1] < 0) continue;
      const int missing = (found[i + 1] - found[i - 1] + 9) % 10;
      ASSERT_TRUE(found[i] < 0 || missing == 1);
      counts[missing] += found[i] < 0;
      spans += found[i] < 0;
    }
  }
  for (int length = 1; length < 9; ++length)
    EXPECT_NEAR(counts[length] / spans, std::pow(3.5, length) * std::exp(-3.5) / std::tgamma(length + 1), 0.015)
        << length;
  EXPECT_NEAR(counts[0] / spans, std::exp(-3.5), 0.01);
}

TEST_F(Noise, SpansComeWithEveryOrderOfTheSentences) {
  tokens = vocabulary.encode("0 1. 2 3? 4 5.");
  std::set<std::vector<int>> orders;
  for (int seed = 0; seed < 100; ++seed) orders.insert(words({.spans = 1e-9}, seed));
  EXPECT_EQ(orders.size(), 6);
  EXPECT_TRUE(orders.contains({4, 5, 0, 1, 2, 3}));
}

TEST(Cloze, AsksForItsShareAndHidesFourFifthsOfThat) {
  const Vocabulary& vocabulary = toy_corpus().vocabulary();
  Tokens tokens(200'000, 400);
  const Tokens asked = mask_pieces(tokens, 0.15, vocabulary, RandomKey(1));
  const auto count = static_cast<double>(std::ranges::count(asked, 400));
  EXPECT_NEAR(count, 30'000, 700);
  EXPECT_NEAR(static_cast<double>(std::ranges::count(tokens, vocabulary.unknown())) / count, 0.8, 0.01);
  EXPECT_NEAR(static_cast<double>(200'000 - std::ranges::count(tokens, 400)) / count, 0.9, 0.01);
  EXPECT_GT(std::set(tokens.begin(), tokens.end()).size(), vocabulary.pieces() * 0.95);
  for (size_t i = 0; i < tokens.size(); ++i) ASSERT_TRUE(asked[i] == 400 || tokens[i] == 400);
  Tokens one{400};
  EXPECT_EQ(mask_pieces(one, 0.01, vocabulary, RandomKey(1)), Tokens{400});
}

}  // namespace
}  // namespace gourmet::testing
