#include "worker/teacher.h"

#include "common/log.h"
#include "models/device_memory.h"
#include "models/formats/formats.h"
#include "sharding/checkpointer.h"
#include "worker/saved_model.h"

namespace gourmet {

Teacher::Teacher(const Transformer& student, const Corpus& corpus, std::vector<TaskConfig> tasks, Aids& aids)
    : student_(student), corpus_(corpus), tasks_(std::move(tasks)), aids_(aids) {}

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

void Teacher::save(const RunFolder& run, int64_t step) const {
  const Transformer copy(student_.config(), student_.vocabulary(), {});
  copy.parameters().values().copy_(model().parameters().values());
  write_folder_atomically(run.teacher(step),
                          [&](const fs::path& folder) { write_exported_model(copy, folder, at::kFloat); });
}

void Teacher::restore(const World& world, const RunFolder& run, int64_t step) {
  const bool saved = !world.broadcast(fs::exists(run.teacher(step)) ? "saved" : "").empty();
  const std::optional<Checkpoint> checkpoint =
      saved ? std::nullopt
            : open_intact(world, checkpoint_path(run, step), "this stage's teacher is now the model as it resumes");
  if (!saved && !checkpoint) return keep_student();
  follow_student();
  const Compute& compute = student_.parameters().compute();
  world.together([&] {
    with_enough_memory(
        [&] { kept_ = saved ? load_model(run.teacher(step), compute) : load_model(*checkpoint, compute); });
  });
}

void Teacher::complete(std::span<DealtExample> examples) {
  if (!translator_) translator_.emplace(model(), corpus_, tasks_, aids_);
  if (!kept_) translator_->forget_weights();
  translator_->complete(examples);
}

}  // namespace gourmet
