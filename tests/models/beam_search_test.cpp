#include "models/search/beam_search.h"

#include <cmath>

#include "common/random.h"
#include "tests/support/toy_corpus.h"

namespace gourmet::testing {
namespace {

/// A model of three tokens, one of which ends the sentence, whose every distribution is keyed by the text so far.
class TreeDecoder : public StepDecoder {
 public:
  explicit TreeDecoder(int sentences, Token first_word, Token second_word = 400)
      : alphabet_{toy_corpus().vocabulary().end_of_sentence(), first_word, second_word} {
    for (int i = 0; i < sentences; ++i) rows_.emplace_back(i);
  }

  std::vector<Candidate> distribution(RandomKey prefix) const {
    double total = 0;
    for (const Token token : alphabet_) total += prefix.with("odds").with(token).uniform();
    std::vector<Candidate> result;
    for (const Token token : alphabet_)
      result.push_back({token, static_cast<float>(std::log(prefix.with("odds").with(token).uniform() / total))});
    std::ranges::sort(result, std::greater(), &Candidate::log_probability);
    return result;
  }

  std::vector<Candidate> step(const Tokens& tokens, const std::vector<bool>& may_end, int count,
                              std::span<const AskedToken> asked) override {
    std::vector<Candidate> all;
    for (size_t row = 0; row < rows_.size(); ++row) {
      if (tokens[row] >= 0) rows_[row] = rows_[row].with(tokens[row]);
      std::vector<Candidate> own = distribution(rows_[row]);
      if (!may_end[row]) std::erase_if(own, [&](const Candidate& c) { return c.token == alphabet_[0]; });
      own.resize(count, {alphabet_[2], -1e9});
      all.insert(all.end(), own.begin(), own.end());
    }
    for (const auto [row, token] : asked) {
      const std::vector<Candidate> own = distribution(rows_[row]);
      all.push_back(*std::ranges::find(own, token, &Candidate::token));
    }
    return all;
  }

  void keep(std::span<const int> rows) override {
    std::vector<RandomKey> kept;
    for (const int row : rows) kept.push_back(rows_[row]);
    rows_ = kept;
  }

  /// The best log-probability of finishing, trying every way or, greedily, only the likeliest.
  double best_completion(RandomKey prefix, int length, int max_length, bool greedy) const {
    if (length == max_length) return 0;
    double best = -INFINITY;
    for (const Candidate& c : distribution(prefix)) {
      const bool ends = c.token == alphabet_[0];
      if (ends && length == 0) continue;
      best = std::max(
          best, c.log_probability + (ends ? 0 : best_completion(prefix.with(c.token), length + 1, max_length, greedy)));
      if (greedy) break;
    }
    return best;
  }

 private:
  Tokens alphabet_;
  std::vector<RandomKey> rows_;
};

TEST(BeamSearch, WidthOneIsGreedyAndAWideBeamIsExact) {
  std::vector<int> max_lengths(60);
  for (int i = 0; i < 60; ++i) max_lengths[i] = 1 + i % 5;
  for (const int width : {1, 32}) {
    TreeDecoder decoder(60, 401);
    const auto found =
        beam_search(decoder, toy_corpus().vocabulary(), max_lengths, {.width = width, .length_penalty = 0});
    for (int i = 0; i < 60; ++i) {
      EXPECT_NEAR(found[i].log_probability, decoder.best_completion(RandomKey(i), 0, max_lengths[i], width == 1), 1e-5);
    }
  }
}

/// The best log-probability of any translation of up to 6 tokens whose text passes the test.
double best_with(const TreeDecoder& decoder, RandomKey prefix, const Tokens& tokens,
                 const std::function<bool(const Tokens&)>& passes) {
  if (tokens.size() == 6) return passes(tokens) ? 0 : -INFINITY;
  double best = -INFINITY;
  for (const auto [token, log_probability] : decoder.distribution(prefix)) {
    Tokens longer = tokens;
    longer.push_back(token);
    const bool ends = token == toy_corpus().vocabulary().end_of_sentence();
    best = std::max(best, log_probability + (!ends            ? best_with(decoder, prefix.with(token), longer, passes)
                                             : passes(tokens) ? 0
                                                              : -INFINITY));
  }
  return best;
}

TEST(BeamSearch, AnyBeamHasTheRequiredTermsAsWholeWordsAndAWideOneIsExact) {
  const Vocabulary& vocabulary = toy_corpus().vocabulary();
  const Token word = *vocabulary.find(" a");
  const Token ending = *vocabulary.find("b");
  // "a", and either "ab" or "abb".
  const Source source{.required = {{{word}}, {{word, ending, ending}, {word, ending}}}};
  const auto passes = [&](const Tokens& tokens) {
    std::string text;
    for (const Token token : tokens) text += vocabulary.spelling(token);
    const auto has = [&](const char* whole) { return (text + ' ').find(whole) != std::string::npos; };
    return has(" a ") && (has(" ab ") || has(" abb "));
  };
  const std::vector<const Source*> sources(40, &source);
  for (const int width : {1, 2, 4, 64}) {
    TreeDecoder decoder(40, word, ending);
    const auto found = beam_search(decoder, vocabulary, std::vector(40, width == 64 ? 6 : 40),
                                   {.width = width, .length_penalty = 0}, sources);
    for (int i = 0; i < 40; ++i) {
      EXPECT_TRUE(passes(found[i].tokens)) << width << vocabulary.decode(found[i].tokens);
      if (width == 64) {
        EXPECT_NEAR(found[i].log_probability, best_with(decoder, RandomKey(i), {}, passes), 1e-5);
      }
    }
  }
}

TEST(BeamSearch, ALengthPenaltyFavoursLongerTranslations) {
  const auto total_length = [](double penalty) {
    TreeDecoder decoder(60, 401);
    size_t total = 0;
    for (const Translation& t :
         beam_search(decoder, toy_corpus().vocabulary(), std::vector(60, 9), {.length_penalty = penalty})) {
      total += t.tokens.size();
    }
    return total;
  };
  EXPECT_GT(total_length(4), total_length(0));
}

TEST(BeamSearch, NoTranslationEndsBlank) {
  const Vocabulary& vocabulary = toy_corpus().vocabulary();
  const Token space = vocabulary.encode("\u4e00")[0];
  ASSERT_TRUE(vocabulary.is_blank(space));
  TreeDecoder decoder(60, space);
  for (const Translation& translation : beam_search(decoder, vocabulary, std::vector(60, 40), {.width = 2})) {
    EXPECT_NE(vocabulary.decode(translation.tokens), "");
  }
}

}  // namespace
}  // namespace gourmet::testing
