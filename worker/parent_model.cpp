#include "worker/parent_model.h"

#include <algorithm>

#include "common/config.h"
#include "common/config_schema.h"
#include "models/formats/model_card.h"

namespace gourmet {
namespace {

/// With one table, the encoder and the decoder could not come from two parents, nor one learn without the other.
bool parts_encoder_from_decoder(const StageConfig& stage) {
  const auto has_one = [](const auto& parts) {
    return std::ranges::count(parts, "encoder") + std::ranges::count(parts, "decoder") == 1;
  };
  return has_one(stage.freeze()) ||
         std::ranges::any_of(stage.init(), [&](const ParentConfig& parent) { return has_one(parent.parts()); });
}

}  // namespace

Checkpoint newest_checkpoint(const fs::path& model) {
  if (is_checkpoint(model)) return Checkpoint::open(model);
  for (const fs::path& path : list_checkpoints(RunFolder(model))) {
    try {
      return Checkpoint::open(path);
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

ModelConfig saved_architecture(const fs::path& model) {
  return is_exported_model(model) ? read_model_card(model).model() : newest_checkpoint(model).manifest.config().model();
}

void follow_parent(Config& config, const Vocabulary& vocabulary) {
  ModelConfig& model = *config.mutable_model();
  if (vocabulary.is_imported() && !model.has_language_vocabulary()) model.set_language_vocabulary(false);
  const bool resumes = !list_checkpoints(RunFolder(config.run())).empty();
  if (!model.has_tied_embeddings() && std::ranges::any_of(config.stages(), parts_encoder_from_decoder))
    model.set_tied_embeddings(resumes && saved_architecture(config.run()).tied_embeddings());
  if (first_parent(config) == nullptr) return;
  if (vocabulary.is_imported()) {
    TrainConfig& train = *config.mutable_train();
    if (!train.has_optimizer()) train.set_optimizer(TrainConfig::OPTIMIZER_ADAMW);
    if (!train.has_learning_rate()) train.set_learning_rate(1e-4);
  }
  // A run that resumes no longer needs its parent.
  ModelConfig parent = saved_architecture(resumes ? config.run() : first_parent(config)->model());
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
