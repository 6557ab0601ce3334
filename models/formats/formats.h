#pragma once

#include "common/files.h"
#include "models/transformer/transformer.h"

/// Models as folders that need no run. The writers take an fp32 model on the CPU, and an empty folder.
namespace gourmet {

/// Gourmet's own: weights as safetensors, the vocabulary, and a model card.
void write_exported_model(const Transformer& model, const fs::path& folder, at::ScalarType type);
std::unique_ptr<Transformer> read_exported_model(const fs::path& folder, const Compute& compute);

/// For one target language. Throws a UserError that names what CTranslate2 has no equivalent of.
void write_ctranslate2_model(const Transformer& model, Language source, Language target, const fs::path& folder,
                             at::ScalarType type);

/// A Marian or M2M-100 model as `transformers` saves it; NLLB is one of the latter. `target` names the language of a
/// Marian model that has only one, if its files do not or call it otherwise.
std::unique_ptr<Transformer> read_hugging_face_model(const fs::path& folder, const std::string& target);

}  // namespace gourmet
