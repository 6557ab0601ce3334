#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "data/split.h"
#include "data/vocabulary.h"

namespace gourmet {

/// The mapped sentence pairs of one language pair and split.
class Bitext;

/// One way to read a bitext. A view: it lives no longer than its Corpus. Sentences have no end-of-sentence token.
class Direction {
 public:
  Direction(const Bitext& bitext, bool reversed);

  Language source() const;
  Language target() const;
  /// Whether a model has made its sources.
  bool is_synthetic() const;
  /// Differs for each text of a corpus that goes the same way; empty for the real one.
  std::string label() const;
  /// Sentence pairs; never zero.
  int64_t size() const;
  int source_length(int64_t sentence) const;
  int target_length(int64_t sentence) const;
  /// Tells the processor that they will soon be asked for.
  void prefetch_lengths(int64_t sentence) const;
  Tokens source_tokens(int64_t sentence) const;
  Tokens target_tokens(int64_t sentence) const;

 private:
  const Bitext* bitext_;
  bool reversed_;
};

/// What `gourmet prepare` wrote, mapped read-only. Every method may be called from several threads.
class Corpus {
 public:
  /// Throws a UserError if the folder is no corpus, or a damaged one.
  explicit Corpus(const std::filesystem::path& folder);
  ~Corpus();

  const std::filesystem::path& folder() const;
  const Vocabulary& vocabulary() const;
  /// Changes whenever the vocabulary or a training sentence does, and only then.
  const std::string& fingerprint() const;
  /// Both ways of every pair that has the split, sorted by target, then source.
  const std::vector<Direction>& directions(Split split) const;
  /// Text with no translation, by language: each has the same sentence as its source and its target.
  const std::vector<Direction>& monolingual(Split split) const;
  /// All that a task can draw from: the training directions, then monolingual text and stored back-translations.
  const std::vector<Direction>& training_texts() const;
  /// Whether there are training pairs for this direction; if not, it is zero-shot.
  bool supervised(Language source, Language target) const;
  /// Tokens on both sides of all training pairs.
  int64_t training_tokens() const;
  /// The most pieces that a training sentence may have: prepare's --max-length.
  int max_length() const;
  /// Reads the files `first`, `first + stride` and so on, which opening does not, and throws a UserError if one differs
  /// from its checksum.
  void verify(int first = 0, int stride = 1) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gourmet
