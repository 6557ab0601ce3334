#pragma once

#include "common/config.pb.h"
#include "models/kernels/attention.h"
#include "models/kernels/embedding.h"
#include "models/kernels/linear.h"
#include "models/transformer/source.h"

namespace gourmet {

enum class Mode { training, inference };

class Transformer;

/// Sentences as an encoder reads them: a tag, the pieces, the end of sentence.
struct FramedSources {
  explicit FramedSources(const Transformer& reader, std::span<const Source* const> sources = {});

  /// `stack` keeps the dropout of different encoders apart.
  void add(const Source& source, std::string_view stack = "source");
  /// Makes it a part of the last sentence, whose positions start again with it.
  void join(const Source& source);

  const Transformer& model;
  std::vector<PackedSentence> sentences;
  /// By row. The factors are there only if the model has them.
  Tokens tokens;
  Tokens languages;
  Tokens roles;

 private:
  int add_rows(const Source& source);
};

struct PackedSources {
  PackedSources(const FramedSources& framed, Mode mode, Staging& staging, Padding padding = {}, bool causal = false);
  PackedSources(const PackedSources&) = delete;
  PackedSources& operator=(const PackedSources&) = delete;

  Rows rows;
  TokenInput input;
  std::optional<TokenInput> languages;
  std::optional<TokenInput> roles;
  AttentionPattern pattern;
  LanguageBlocks by_language;
};

/// All that a decoder attends to: the sources and, for a model with a second encoder, the second ones.
class EncoderInputs {
 public:
  EncoderInputs(const Transformer& model, std::span<const Source* const> sources, Mode mode, Staging& staging,
                Padding padding = {});

  int count() const { return second_ ? 2 : 1; }
  const Rows& rows(int encoder = 0) const { return encoder == 0 ? first_.rows : second_->rows; }
  /// By encoder: [rows, width]. `latent`, if the model has one: [sentences, its size].
  std::vector<Tensor> encode(const Tensor& latent = {}) const;

 private:
  const Transformer& model_;
  Mode mode_;
  PackedSources first_;
  std::optional<PackedSources> second_;
};

/// [rows, width]: a map of each sentence's vector in its first row, and zeros. Undefined for undefined vectors.
Tensor in_first_rows(const Tensor& vectors, const Linear& map, const Rows& rows);

}  // namespace gourmet
