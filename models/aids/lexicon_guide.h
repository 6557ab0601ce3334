#pragma once

#include "models/kernels/autograd.h"
#include "models/transformer/transformer.h"

namespace gourmet {

/// Of some rows: [rows, classes] in fp32, and perhaps a further loss of [rows].
struct ChangedLogits {
  Tensor logits;
  Tensor penalty;
};

/// Brings the suggestions of some sources to bear on their translations, in training and in search alike. At each
/// position a suggestion offers one piece: its first or, if the translation has just begun it, its next.
///
/// Bias (Arthur et al. 2016), with a the attention over the source:
///   logit(w) += log(1 + p_lex(w) / 0.001),  p_lex(w) = sum of a(its source) p(suggestion) over those that offer w
/// Memory (after Feng et al. 2017), with a the attention over the suggestions and one more place, the gate:
///   p(w) = a(gate) p_model(w) + sum of a(suggestion) over those that offer w
class LexiconGuide {
 public:
  /// The sources must outlive it.
  LexiconGuide(const Transformer& model, std::span<const Source* const> sources);

  /// Where a partial translation stands with each suggestion for its sentence.
  struct Progress {
    struct Place {
      uint16_t written = 0;
      bool finished_before = false;
    };
    int sentence;
    std::vector<Place> places;
  };
  Progress start(int sentence) const;
  void advance(Progress& progress, Token token) const;

  /// Call once, with what the decoder attends to. All that `apply` backpropagates ends at the junction.
  void read(const Tensor& encoded, std::span<const int32_t> sentence_offsets, Junction& junction);
  /// For rows of one softmax, in the order of their sentences. With `references`, a memory also learns to attend to
  /// the suggestions that offer them.
  ChangedLogits apply(const Tensor& logits, const Tensor& states, std::span<const Progress> rows,
                      std::span<const Token> references = {}) const;

 private:
  /// [rows, most suggestions] each, but for the sentences.
  struct Offers {
    Tensor sentences;
    Tensor classes;
    /// 0 for a first piece, 1 for a later one, and 2 for the first of what the translation has already.
    Tensor kinds;
    Tensor right;
  };

  Offers offers(std::span<const Progress> rows, std::span<const Token> references) const;
  Tensor similarities(const Tensor& queries, std::span<const Progress> rows) const;
  Tensor entry_vectors() const;
  Tensor with_bias(const Tensor& logits, const Tensor& scores, const Offers& offers) const;
  ChangedLogits with_memory(const Tensor& logits, const Tensor& scores, const Tensor& numbers,
                            const Offers& offers) const;

  const Transformer& model_;
  std::vector<const Source*> sources_;
  bool is_memory_;
  int64_t most_ = 1;
  /// [sentences, most suggestions]: their first and last rows in the sentence, and probabilities, which pad with 0.
  Tensor firsts_;
  Tensor lasts_;
  Tensor probabilities_;
  /// [sentences, places, key width], and which of the places there are: source rows for a bias, else suggestions.
  Tensor keys_;
  Tensor absent_;
};

}  // namespace gourmet
