#pragma once

#include "common/random.h"
#include "models/objectives/cross_entropy.h"
#include "models/objectives/micro_batch.h"
#include "models/transformer/packed_targets.h"

namespace gourmet {

/// One stack as a language model or a cloze model, with a row for each of its inputs. An example with both a source and
/// a target is one text to the encoder: translation language modelling (Lample and Conneau 2019).
class TextBatch final : public MicroBatch {
 public:
  TextBatch(const Transformer& model, std::span<const Example> examples, const Objective& objective, Mode mode);

 private:
  struct Question {
    Language language;
    int32_t row;
    Token answer;
  };

  const Rows& pack_for_encoder(std::span<const Example> examples);
  const Rows& pack_for_decoder(std::span<const Example> examples);
  /// The sentence is inputs[end - count, end). For a cloze, it is changed there.
  void ask_about(Tokens& inputs, size_t end, size_t count, Language language, RandomKey key);
  Tensor forward_and_backward() override;

  Objective objective_;
  std::optional<PackedSources> encoder_;
  std::optional<PackedTargets> decoder_;
  std::vector<Question> questions_;
  /// Only they go through the output layer.
  std::vector<int64_t> asked_rows_;
  std::optional<CrossEntropy> cross_entropy_;
};

}  // namespace gourmet
