#include "common/errors.h"
#include "data/manifest.h"
#include "models/formats/formats.h"
#include "models/formats/model_card.h"
#include "models/formats/tensor_files.h"

namespace gourmet {
namespace {

constexpr const char* kWeightsFile = "model.safetensors";

}  // namespace

void write_exported_model(const Transformer& model, const fs::path& folder, at::ScalarType type) {
  NamedTensors tensors;
  for (const Parameter* parameter : model.parameters().all()) tensors[parameter->name] = parameter->value;
  write_safetensors(folder / kWeightsFile, tensors, type);
  write_file_atomically(folder / kVocabularyFile, model.vocabulary().serialize());
  ExportedModel card;
  *card.mutable_model() = model.config();
  card.set_weights_checksum(file_checksum(folder / kWeightsFile));
  card.set_vocabulary_checksum(file_checksum(folder / kVocabularyFile));
  write_model_card(folder, card);
}

std::unique_ptr<Transformer> read_exported_model(const fs::path& folder, const Compute& compute) {
  const ExportedModel card = read_model_card(folder);
  for (const auto& [path, sum] : {std::pair{folder / kWeightsFile, card.weights_checksum()},
                                  {folder / kVocabularyFile, card.vocabulary_checksum()}}) {
    if (file_checksum(path) != sum)
      throw UserError("{} does not match its checksum; copy or export the model again", path);
  }
  auto model =
      std::make_unique<Transformer>(card.model(), Vocabulary::parse(read_file(folder / kVocabularyFile)), compute);
  const NamedTensors tensors = read_safetensors(folder / kWeightsFile);
  const auto misfit = [&] {
    return UserError("the weights in {} do not fit its model.json; export the model again", folder);
  };
  if (tensors.size() != model->parameters().all().size()) throw misfit();
  for (const Parameter* parameter : model->parameters().all()) {
    const auto found = tensors.find(parameter->name);
    if (found == tensors.end() || found->second.sizes() != parameter->shape) throw misfit();
    parameter->value.copy_(found->second);
  }
  model->parameters().refresh();
  return model;
}

}  // namespace gourmet
