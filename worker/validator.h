#pragma once

#include "sharding/checkpoint.pb.h"
#include "sharding/world.h"
#include "worker/assessment.h"

namespace gourmet {

/// Scores the model on the dev sets, with each rank translating a part.
class Validator {
 public:
  Validator(const World& world, const Config& config, const Corpus& corpus, const Transformer& model);

  bool enabled() const { return config_.every() > 0 && !corpus_.directions(Split::dev).empty(); }

  /// From now on, scores only the directions that the stage's tasks allow; all, if the dev sets have none of those.
  void follow(const StageConfig& stage);

  /// All ranks call it together, and get the same `best`. Only rank 0 gets the report.
  Report validate(int64_t step, int64_t micro_batch_tokens, BestValidation& best);

 private:
  const World& world_;
  const ValidationConfig& config_;
  const Corpus& corpus_;
  const Transformer& model_;
  Assessment assessment_;
};

}  // namespace gourmet
