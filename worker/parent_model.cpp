#include "worker/parent_model.h"

#include "common/config_schema.h"
#include "models/formats/model_card.h"
#include "sharding/checkpoint_folder.h"

namespace gourmet {

ModelConfig saved_architecture(const fs::path& model) {
  if (is_exported_model(model)) return read_model_card(model).model();
  if (is_checkpoint(model)) return Checkpoint::open(model).manifest.config().model();
  for (const fs::path& path : list_checkpoints(RunFolder(model))) {
    try {
      return Checkpoint::open(path).manifest.config().model();
    } catch (const DamagedCheckpoint&) {
      // Whoever reads the weights says so.
      continue;
    }
  }
  throw UserError(
      "there is no intact checkpoint in {}; give a run folder that has saved one, a checkpoint's folder, or an "
      "exported or imported model",
      model);
}

void follow_parent(Config& config, const Vocabulary& vocabulary) {
  ModelConfig& model = *config.mutable_model();
  if (vocabulary.is_imported() && !model.has_language_vocabulary()) model.set_language_vocabulary(false);
  if (!config.has_init()) return;
  if (vocabulary.is_imported()) {
    TrainConfig& train = *config.mutable_train();
    if (!train.has_optimizer()) train.set_optimizer(TrainConfig::OPTIMIZER_ADAMW);
    if (!train.has_learning_rate()) train.set_learning_rate(1e-4);
  }
  // A run that resumes no longer needs its parent.
  const bool resumes = !list_checkpoints(RunFolder(config.run())).empty();
  ModelConfig parent = saved_architecture(resumes ? config.run() : config.init());
  // A model that Gourmet has never trained has no preset. It gets LALN and LALT, unless told otherwise.
  if (!parent.has_preset()) {
    parent.clear_language_norm();
    parent.clear_language_map();
  }
  for (const schema::Field* field : schema::fields_of(*ModelConfig::descriptor())) {
    const bool by_preset = model.has_preset() && field->options().GetExtension(derived) == "preset";
    if (by_preset || !field->options().GetExtension(structural))
      ModelConfig::GetReflection()->ClearField(&parent, field);
  }
  parent.MergeFrom(model);
  model = parent;
}

}  // namespace gourmet
