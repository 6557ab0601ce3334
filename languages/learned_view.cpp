#include "languages/learned_view.h"

#include "common/errors.h"

namespace gourmet {
namespace {

/// How far training has moved each language's gains and biases.
Tensor norm_changes(const Transformer& model) {
  std::vector<Tensor> changes;
  for (const Parameter* parameter : model.parameters().all()) {
    if (parameter->name.ends_with(".norm.gain")) changes.push_back(parameter->value.sub(1));
    if (parameter->name.ends_with(".norm.bias")) changes.push_back(parameter->value);
  }
  return at::cat(changes, 1);
}

Tensor rows_by_language(const Transformer& model, View view) {
  const ModelConfig& config = model.config();
  if (view == View::any)
    view = config.source_factor() ? View::factor : config.language_norm() ? View::norms : View::tag;
  if (view == View::factor && config.source_factor()) return model.layers().source_factor->value;
  if (view == View::norms && config.language_norm()) return norm_changes(model);
  if (view != View::tag) {
    throw UserError("the model was trained without model.{}; choose another --view",
                    view == View::factor ? "source_factor" : "language_norm");
  }
  const Vocabulary& vocabulary = model.vocabulary();
  Tokens tags;
  for (Language language = 0; language < std::ssize(vocabulary.languages()); ++language)
    tags.push_back(vocabulary.source_tag(language, language));
  if (std::ranges::contains(tags, kNoToken))
    throw UserError("the model has no tags for its languages; give a multilingual one");
  return model.layers().encoder.embedding->value.index_select(0, upload(tags, at::kCPU));
}

}  // namespace

NamedVectors learned_view(const Transformer& model, View view) {
  const NamedVectors all{model.vocabulary().languages(), rows_by_language(model, view).to(at::kDouble)};
  std::vector<std::string> trained;
  for (int64_t i = 0; i < std::ssize(all.names); ++i) {
    if (all.values[i].ne(0).any().item<bool>()) trained.push_back(all.names[i]);
  }
  if (trained.size() < 2) {
    throw UserError(
        "that part of the model has learnt under two languages; for a model with one target, train with "
        "model.source_factor: true");
  }
  NamedVectors vectors = all.only(trained);
  vectors.values.sub_(vectors.values.mean(0));
  return vectors;
}

}  // namespace gourmet
