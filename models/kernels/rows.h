#pragma once

#include "data/vocabulary.h"
#include "models/kernels/arithmetic/linear.h"
#include "models/staging.h"

namespace gourmet {

/// Consecutive rows that share a target language.
struct LanguageSegment {
  Language language;
  int64_t begin;
  int64_t size;
};

/// Ascending, and each once.
std::vector<Language> languages_of(std::span<const LanguageSegment> segments);

struct PackedSentence {
  int length;
  Language language;
  /// Keys its dropout, so that the masks do not depend on which rank or micro-batch it lands in.
  uint64_t key = 0;
  /// The row from which its positions count again.
  int restart = 0;
};

/// Filler sentences, and the rows that they share, which bring a batch up to a size that a graph has been made for.
struct Padding {
  int64_t rows = 0;
  int64_t sentences = 0;
};

/// What each row of a packed [tokens, width] tensor is. Sentences follow one another with no gaps. For a backward pass
/// they must be grouped by target language.
struct Rows {
  /// A decoding step has one row per sentence, all at `first_position`.
  Rows(std::vector<PackedSentence> sentences, Staging& staging, Padding padding = {}, int first_position = 0);

  int64_t count() const { return sentence_offsets.back(); }
  int64_t sentences() const { return std::ssize(sentence_offsets) - 1; }
  int length(int64_t sentence) const { return sentence_offsets[sentence + 1] - sentence_offsets[sentence]; }
  int64_t block_count() const { return blocks.size - 1; }

  std::vector<int32_t> sentence_offsets;
  std::vector<LanguageSegment> segments;
  /// [sentences + 1]
  Staged<int32_t> offsets;
  /// [rows] each
  Staged<int32_t> languages;
  Staged<int32_t> positions;
  Staged<uint32_t> keys;
  /// [blocks + 1]: short runs of rows of one language, over which backward kernels sum parameter gradients.
  Staged<int32_t> blocks;
  Staged<kernels::BlockRun> block_runs;

 private:
  void stage_blocks(Staging& staging);
};

/// Dropout at one place in the model.
struct Dropout {
  double rate = 0;
  uint32_t site = 0;

  kernels::DropoutMask mask(const Rows& rows) const;
};

}  // namespace gourmet
