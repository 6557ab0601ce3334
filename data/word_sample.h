#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "data/survey.h"

namespace gourmet {

struct WordCount {
  std::string word;
  int64_t count;
};

struct WordSample {
  /// Sorted by word. The counts are in a unit of their own: only their ratios mean anything.
  std::vector<WordCount> words;
  /// Sentence pairs in the training text that was sampled.
  int64_t training_pairs = 0;
};

/// Counts words as if a language with n training sentences made up a share of the text proportional to
/// n^(1/temperature). About `max_sentences` are read at most; a language with less than its share is weighted up.
/// Dev and test sentences are left out, and so are languages that are not `wanted`. All ranks call it together, and
/// rank 0 gets the result.
WordSample sample_words(const std::vector<PairInput>& pairs, const Survey& survey, double temperature,
                        int64_t max_sentences, const Ranks& ranks = {},
                        const std::function<bool(const std::string&)>& wanted = {});

}  // namespace gourmet
