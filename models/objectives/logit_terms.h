#pragma once

#include "models/objectives/cross_entropy.h"
#include "models/objectives/micro_batch.h"
#include "models/transformer/packed_targets.h"

namespace gourmet {

/// All that changes or weighs a translation's logits in training: a lexicon, a language model, and examples' weights.
class LogitTerms {
 public:
  static bool are_needed(const Transformer& model, const Objective& objective);

  LogitTerms(std::span<const Example> examples, const FramedTargets& targets, const Objective& objective, Mode mode,
             Staging& staging);

  /// Call once in a pass. All that the result backpropagates ends at the junction.
  Rescoring read(const Tensor& encoded, const Rows& source_rows, const Tensor& states, Junction& junction);

 private:
  Objective objective_;
  bool fuses_;
  bool teaches_memory_;
  /// By row.
  Tokens references_;
  std::vector<float> weights_;
  std::vector<LexiconGuide::Progress> progress_;
  std::optional<LexiconGuide> lexicon_;
  /// As the language model reads them.
  std::optional<PackedTargets> targets_;
};

}  // namespace gourmet
