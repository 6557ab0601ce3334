#pragma once

#include "sharding/checkpoint_folder.h"
#include "sharding/world.h"
#include "worker/back_translation.h"

namespace gourmet {

/// The model that makes a rank's synthetic sentences: the one in training, or a copy that stays as it was.
class Teacher {
 public:
  /// It follows the student at first.
  Teacher(const Transformer& student, const Corpus& corpus, std::vector<TaskConfig> tasks, Aids& aids);

  void follow_student();
  /// Keeps the weights that the student has now.
  void keep_student();
  /// For a stage that began by changing the weights of that step, so that no checkpoint has them.
  void save(const RunFolder& run, int64_t step) const;
  /// Keeps the weights that were saved so, or else those of the run's checkpoint of that step or, if that is gone, the
  /// student's. All ranks call it.
  void restore(const World& world, const RunFolder& run, int64_t step);

  const Transformer& model() const { return kept_ ? *kept_ : student_; }
  /// Fills in each example that awaits its synthetic sentence.
  void complete(std::span<DealtExample> examples);

 private:
  const Transformer& student_;
  const Corpus& corpus_;
  std::vector<TaskConfig> tasks_;
  Aids& aids_;
  std::unique_ptr<Transformer> kept_;
  std::optional<BackTranslator> translator_;
};

}  // namespace gourmet
