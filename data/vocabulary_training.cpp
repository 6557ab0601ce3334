#include "data/vocabulary_training.h"

#include <fmt/format.h>
#include <sentencepiece_trainer.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <unordered_set>

#include "data/cleaning.h"

namespace gourmet {
namespace {

/// The bytes, the unknown piece, the end of sentence and the word boundary.
constexpr int kFixedPieces = 259;
constexpr double kCharacterCoverage = 0.9999;

/// The commonest characters, in at most half of the free pieces. The others are written as bytes.
std::unordered_set<int> choose_alphabet(const std::vector<WordCount>& words, int size) {
  std::unordered_map<int, int64_t> counts;
  int64_t total = 0;
  for (const auto& [word, count] : words) {
    for (size_t position = 0; position < word.size(); total += count) counts[next_character(word, position)] += count;
  }
  // SentencePiece reserves these two.
  counts.erase(U'\u2581');
  counts.erase(U'\u2585');
  std::vector<std::pair<int64_t, int>> ranking;
  ranking.reserve(counts.size());
  for (const auto& [character, count] : counts) ranking.emplace_back(-count, character);
  std::ranges::sort(ranking);

  std::unordered_set<int> alphabet;
  int64_t covered = 0;
  for (const auto& [negated_count, character] : ranking) {
    if (std::ssize(alphabet) >= (size - kFixedPieces) / 2 || covered >= kCharacterCoverage * total) break;
    alphabet.insert(character);
    covered -= negated_count;
  }
  return alphabet;
}

/// "word TAB count". A character outside the alphabet becomes NUL, which SentencePiece puts in no piece.
std::string table_row(const WordCount& entry, const std::unordered_set<int>& alphabet) {
  std::string row;
  for (size_t position = 0; position < entry.word.size();) {
    const size_t begin = position;
    if (alphabet.contains(next_character(entry.word, position))) {
      row.append(entry.word, begin, position - begin);
    } else {
      row += '\0';
    }
  }
  return fmt::format("{}\t{}", row, entry.count);
}

}  // namespace

int default_vocabulary_size(int64_t training_pairs) {
  return 1000 * std::clamp(static_cast<int>(std::lround(std::sqrt(training_pairs) / 40)), 1, 64);
}

Vocabulary train_vocabulary(const std::vector<WordCount>& words, int size) {
  const std::unordered_set<int> alphabet = choose_alphabet(words, size);
  std::vector<std::string> table;
  table.reserve(words.size());
  for (const WordCount& entry : words) table.push_back(table_row(entry, alphabet));

  const std::unordered_map<std::string, std::string> settings{{"model_type", "bpe"},
                                                              {"input_format", "tsv"},
                                                              {"vocab_size", std::to_string(size)},
                                                              {"hard_vocab_limit", "false"},
                                                              {"character_coverage", "1"},
                                                              {"byte_fallback", "true"},
                                                              {"normalization_rule_name", "identity"},
                                                              {"bos_id", "-1"},
                                                              {"eos_id", "1"},
                                                              {"num_threads", "1"},
                                                              {"minloglevel", "2"}};
  std::string model;
  const auto status = sentencepiece::SentencePieceTrainer::Train(settings, table, &model);
  if (!status.ok()) throw std::runtime_error(status.ToString());
  return Vocabulary::from_sentencepiece(std::move(model));
}

}  // namespace gourmet
