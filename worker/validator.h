#pragma once

#include "sharding/checkpoint.pb.h"
#include "sharding/world.h"
#include "worker/assessment.h"

namespace gourmet {

/// Scores the model on the dev sets, a part on each rank.
class Validator {
 public:
  Validator(const World& world, const Config& config, const Corpus& corpus, const Transformer& model, Aids& aids);

  bool enabled() const { return config_.validation().every() > 0 && !corpus_.directions(Split::dev).empty(); }
  /// From now on it scores the directions that the stage trains or, if none has a dev set, all. For a stage that only
  /// models text, it scores the first task's loss on the dev text, and translates nothing.
  void follow(const StageConfig& stage);
  /// All ranks call it, and get the same `best`. Only rank 0 gets the report.
  Report validate(int64_t step, int64_t micro_batch_tokens, BestValidation& best);

 private:
  Report score_translations(int64_t micro_batch_tokens);
  Report score_text(int64_t micro_batch_tokens) const;

  const World& world_;
  const Config& config_;
  const Corpus& corpus_;
  const Transformer& model_;
  Aids& aids_;
  Assessment assessment_;
  std::vector<Direction> directions_;
  int64_t sentences_ = 0;
  const TaskConfig* text_task_ = nullptr;
};

}  // namespace gourmet
