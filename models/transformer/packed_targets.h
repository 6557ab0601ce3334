#pragma once

#include <deque>

#include "models/transformer/transformer.h"

namespace gourmet {

/// Sentences as the decoder reads them: its start, then the pieces.
struct FramedTargets {
  explicit FramedTargets(const Transformer& reader) : model(reader) {}

  /// `stack` keeps the dropout of different passes apart.
  void add(const Tokens& target, Language language, uint64_t key, std::string_view stack = "target");

  const Transformer& model;
  std::vector<PackedSentence> sentences;
  /// By row. A row whose next token the decoder is given has no reference.
  Tokens inputs;
  Tokens references;
};

/// Teacher forcing: every position of every sentence at once. With no `sources`, the decoder is a language model.
class PackedTargets : private DecoderContext {
 public:
  PackedTargets(const FramedTargets& framed, const EncoderInputs* sources, Mode mode, Staging& staging,
                Padding padding = {}, bool causal = true);
  PackedTargets(const PackedTargets&) = delete;
  PackedTargets& operator=(const PackedTargets&) = delete;

  const Rows& rows() const { return rows_; }
  /// [rows, width]. `encoded` must last until the backward pass has ended.
  Tensor decode(std::span<const Tensor> encoded = {}, const Tensor& extra = {});

 private:
  Tensor attend_to_history(int layer, const Tensor& projections, Dropout dropout) override;
  Tensor mean_of_history(int layer, const Tensor& values) override;
  int encoders() const override { return static_cast<int>(sources_.size()); }
  Tensor attend_to_source(int encoder, int layer, const Tensor& queries, Dropout dropout) override;

  const Transformer& model_;
  Mode mode_;
  Rows rows_;
  TokenInput input_;
  AttentionPattern history_;
  std::deque<AttentionPattern> sources_;
  std::span<const Tensor> encoded_;
};

}  // namespace gourmet
