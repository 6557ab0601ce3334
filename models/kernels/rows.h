#pragma once

#include "data/vocabulary.h"
#include "models/kernels/arithmetic/scalar.h"
#include "models/tensor.h"

namespace gourmet {

/// Consecutive rows that share a target language.
struct LanguageSegment {
  Language language;
  int64_t begin;
  int64_t size;

  Tensor of(const Tensor& rows) const { return rows.narrow(0, begin, size); }
};

struct PackedSentence {
  int length;
  Language language;
  /// Keys its dropout, so that the masks do not depend on which rank or micro-batch it lands in.
  uint64_t key = 0;
};

/// What each row of a packed [tokens, width] tensor is. There is no padding: sentences follow one another, best grouped
/// by target language. The tensors are int32, on the model's device.
struct Rows {
  /// A decoding step has one row per sentence, all at `first_position`.
  Rows(std::span<const PackedSentence> sentences, at::Device device, int first_position = 0);

  int64_t count() const { return sentence_offsets.back(); }
  int64_t sentences() const { return std::ssize(sentence_offsets) - 1; }
  int length(int64_t sentence) const { return sentence_offsets[sentence + 1] - sentence_offsets[sentence]; }
  int64_t block_count() const { return blocks.numel() - 1; }

  std::vector<int32_t> sentence_offsets;
  std::vector<LanguageSegment> segments;
  /// [sentences + 1]
  Tensor offsets;
  /// [rows] each
  Tensor languages;
  Tensor positions;
  Tensor keys;
  /// [blocks + 1]: short runs of rows of one language, over which backward kernels sum parameter gradients.
  Tensor blocks;
};

/// Dropout at one place in the model.
struct Dropout {
  double rate = 0;
  uint32_t site = 0;

  kernels::DropoutMask mask(const Rows& rows) const;
};

}  // namespace gourmet
