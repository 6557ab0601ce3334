#pragma once

#include <span>
#include <vector>

#include "models/transformer/source.h"

namespace gourmet {

struct Candidate {
  Token token;
  float log_probability;
};

struct AskedToken {
  int row;
  Token token;
};

/// All that search knows of a model. It starts with one row per sentence; a row is a partial translation.
class StepDecoder {
 public:
  virtual ~StepDecoder() = default;
  /// Extends each row by its token (negative at the first step) and returns the row's `count` likeliest next tokens,
  /// best first. The end of sentence is not among them where `may_end` is false. After all those come the `asked` ones,
  /// which are in the order of their rows.
  virtual std::vector<Candidate> step(const Tokens& tokens, const std::vector<bool>& may_end, int count,
                                      std::span<const AskedToken> asked) = 0;
  /// Goes on with these rows. They may repeat, and stay in the order of their sentences.
  virtual void keep(std::span<const int> rows) = 0;
};

inline constexpr int kWidestBeam = 64;

struct SearchOptions {
  /// 1 is greedy search.
  int width = 4;
  /// Translations are ranked by log-probability / ((5 + length) / 6)^length_penalty.
  double length_penalty = 0.6;
  int min_length = 1;
  /// Translations wanted of each sentence; at most the width.
  int n_best = 1;
};

struct Translation {
  /// Without the end of sentence.
  Tokens tokens;
  double log_probability = 0;
  /// By which it was ranked.
  double score = 0;
  /// The rest of the n best, in order.
  std::vector<Translation> others;
};

/// The best translation of each sentence, of at most max_lengths[sentence] tokens. None ends before it shows some text.
/// `sources`, if given, have the terms that each must have: dynamic beam allocation (Post and Vilar 2018).
std::vector<Translation> beam_search(StepDecoder& decoder, const Vocabulary& vocabulary,
                                     std::span<const int> max_lengths, const SearchOptions& options,
                                     std::span<const Source* const> sources = {});

}  // namespace gourmet
