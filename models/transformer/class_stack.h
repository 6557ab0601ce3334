#pragma once

#include "models/kernels/blocks.h"
#include "models/kernels/logits.h"
#include "models/transformer/output_layer.h"

namespace gourmet {

/// The output weights of some languages, one language's rows after another's. With one softmax for all, the stack is
/// the target embedding itself.
class ClassStack {
 public:
  /// `languages` are distinct.
  ClassStack(const OutputLayer& output, std::span<const Language> languages, Staging& staging);

  const OutputLayer& output() const { return output_; }
  /// A language's weights, padded to a multiple of 8 rows where that can be done.
  Block block(Language language) const;

  /// [rows, width]. Languages' own rows are a copy, which later updates do not reach.
  Tensor gather() const;
  /// Where to put the gradient of that; `commit_gradient` then passes it on to the table.
  Tensor gradient_buffer() const;
  /// Whether the buffer holds a gradient already, rather than nothing.
  bool buffer_holds_gradient() const { return !output_.per_language(); }
  void commit_gradient(const Tensor& buffer) const;

 private:
  const OutputLayer& output_;
  std::vector<kernels::ClassRun> runs_;
  Staged<kernels::ClassRun> staged_runs_;
  int64_t rows_ = 0;
};

/// Consecutive rows of a batch whose logits exist together.
class LogitChunk {
 public:
  /// The class of a row's marked token is its reference, or what search may not pick. A negative token marks none.
  LogitChunk(const ClassStack& stack, std::span<const LanguageSegment> segments, std::span<const Token> marked,
             Staging& staging);

  /// Its part of a tensor with a row for each of the batch's.
  Tensor of(const Tensor& all_rows) const { return all_rows.narrow(0, first_.begin, rows.size); }
  /// states: [all rows, width]; weights: what the stack has gathered.
  Tensor logits(const Tensor& states, const Matrix& weights) const;
  /// For a chunk of one language that is not padded for replay: those as a view of [rows, classes].
  Tensor as_matrix(const Tensor& logits) const { return logits.view({rows.size, -1}).narrow(1, 0, classes_); }
  const LanguageSegment& first_segment() const { return first_; }
  /// Writes its rows of d_states, and d_weights <- keep * d_weights + its share.
  void backward(const Tensor& d_logits, const Tensor& states, const Tensor& weights, const Tensor& d_states,
                const Tensor& d_weights, float keep) const;

  Staged<LogitRow> rows;

 private:
  const Parameter* bias_;
  LanguageSegment first_;
  int classes_;
  int64_t size_ = 0;
  int multiple_;
  Blocks states_;
  Blocks weights_;
  Blocks logits_;
};

}  // namespace gourmet
