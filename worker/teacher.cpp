#include "worker/teacher.h"

#include "common/log.h"
#include "models/device_memory.h"
#include "sharding/checkpointer.h"
#include "worker/saved_model.h"

namespace gourmet {

Teacher::Teacher(const Transformer& student, const Corpus& corpus) : student_(student), corpus_(corpus) {}

void Teacher::follow_student() {
  translator_.reset();
  kept_.reset();
}

void Teacher::keep_student() {
  follow_student();
  with_enough_memory([&] {
    kept_ = std::make_unique<Transformer>(student_.config(), student_.vocabulary(), student_.parameters().compute());
  });
  kept_->parameters().values().copy_(student_.parameters().values());
}

void Teacher::restore(const World& world, const RunFolder& run, int64_t step) {
  const std::optional<Checkpoint> checkpoint =
      open_intact(world, checkpoint_path(run, step), "this stage's teacher is now the model as it resumes");
  if (!checkpoint) return keep_student();
  follow_student();
  world.together(
      [&] { with_enough_memory([&] { kept_ = load_model(*checkpoint, student_.parameters().compute()); }); });
}

void Teacher::complete(std::span<DealtExample> examples) {
  if (!translator_) translator_.emplace(model(), corpus_);
  if (!kept_) translator_->forget_weights();
  translator_->complete(examples);
}

}  // namespace gourmet
