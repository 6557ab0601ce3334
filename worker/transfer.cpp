#include "worker/transfer.h"

#include <fmt/ranges.h>

#include "common/config.h"
#include "common/log.h"
#include "coordinator/task.h"
#include "languages/words/piece_vectors.h"
#include "models/formats/model_card.h"
#include "models/transformer/inheritance.h"
#include "models/transformer/parts.h"
#include "worker/parent_model.h"
#include "worker/pivot_adapter.h"
#include "worker/saved_model.h"

namespace gourmet {
namespace {

Relatives named_relatives(const ParentConfig& parent) {
  Relatives relatives;
  for (const std::string& entry : parent.related()) {
    const size_t equals = entry.find('=');
    if (equals == std::string::npos) throw UserError("related: '{}' is not two languages, such as gu=hi", entry);
    relatives[entry.substr(0, equals)] = entry.substr(equals + 1);
  }
  return relatives;
}

/// A child may have more parts than its parent. They start as they would in a new model.
void check_architecture(const fs::path& path, const ModelConfig& child) {
  ModelConfig grown = saved_architecture(path);
  if (child.language_norm()) grown.set_language_norm(true);
  if (child.language_map()) grown.set_language_map(true);
  if (child.source_factor()) grown.set_source_factor(true);
  if (!child.tied_embeddings()) grown.set_tied_embeddings(false);
  if (grown.terms() == ModelConfig::TERMS_NONE) grown.set_terms(child.terms());
  if (grown.lexicon() == ModelConfig::LEXICON_NONE) grown.set_lexicon(child.lexicon());
  if (child.second_source()) grown.set_second_source(true);
  if (child.fusion()) grown.set_fusion(true);
  if (grown.latent() == 0) {
    grown.set_latent(child.latent());
    grown.set_latent_layers(child.latent_layers());
  }
  const std::string difference = structural_difference(grown, child);
  if (!difference.empty()) throw UserError("init: {} in {}; use the same value", difference, path);
}

void check_parent(const ParentConfig& parent, const StageConfig& stage, const Transformer& model,
                  const Corpus& corpus) {
  const Vocabulary& vocabulary = model.vocabulary();
  parameters_of(model, parent.parts());
  for (const std::string& path : parent.vectors()) {
    if (!fs::exists(path)) throw UserError("init: there is no file of vectors at {}; check the path", path);
  }
  if (parent.has_model()) check_architecture(parent.model(), model.config());
  const Vocabulary old = parent.has_model() ? saved_vocabulary(parent.model()) : vocabulary;
  if ((old.is_imported() || vocabulary.is_imported()) && old.pieces_digest() != vocabulary.pieces_digest()) {
    throw UserError(
        "init: {} has another vocabulary, and one of the two is imported; prepare the corpus with `--vocab {}`",
        parent.model(),
        is_exported_model(parent.model()) ? parent.model()
                                          : newest_checkpoint(parent.model()).manifest.config().corpus());
  }
  for (const auto& [code, relative] : named_relatives(parent)) {
    vocabulary.language(code);
    old.language(relative);
  }
  if (parent.has_adapter()) check_pivot_adapter(stage, parent.adapter(), model, old, corpus);
}

void take_weights(const ParentConfig& config, const Transformer& parent, const Transformer& model) {
  Relatives relatives = named_relatives(config);
  if (config.has_model()) relatives.merge(nearest_relatives(parent, model.vocabulary()));
  inherit(model, parameters_of(model, config.parts()), parent, relatives, config.encoder_as_decoder());
  std::string notes;
  if (parent.vocabulary().pieces_digest() != model.vocabulary().pieces_digest())
    notes = "; pieces are matched by spelling";
  if (config.encoder_as_decoder()) notes += "; the decoder starts as the encoder";
  for (const auto& [code, relative] : relatives) notes += fmt::format("; {} starts as {}", code, relative);
  log::info("{} from {}{}", config.parts().empty() ? "weights" : fmt::to_string(fmt::join(config.parts(), ", ")),
            config.has_model() ? config.model() : "the stage before", notes);
}

void check_one_table(const StageConfig& stage, const Transformer& model) {
  std::set<std::string> origins;
  for (const ParentConfig& parent : stage.init()) {
    const bool takes_table =
        std::ranges::contains(parameters_of(model, parent.parts()), model.layers().encoder.embedding);
    const bool by_side =
        std::ranges::count(parent.parts(), "encoder") + std::ranges::count(parent.parts(), "decoder") > 0;
    if (model.config().tied_embeddings() && takes_table && by_side) origins.insert(parent.model());
  }
  if (origins.size() > 1) {
    throw UserError(
        "the encoder and the decoder share their embeddings, which two parents cannot both give; start a new run with "
        "model.tied_embeddings: false");
  }
}

}  // namespace

void check_task_model(const TaskConfig& task, const Corpus& corpus) {
  const ModelConfig model = saved_architecture(task.model());
  if (model.lexicon() != ModelConfig::LEXICON_NONE || model.fusion() || model.second_source()) {
    throw UserError(
        "{} needs a lexicon, a language model or a second source, and gets none here; give a model that translates "
        "unaided",
        task.model());
  }
  const Vocabulary vocabulary = saved_vocabulary(task.model());
  const std::vector<std::string>& codes = corpus.vocabulary().languages();
  for (const auto& [source, target] : Task(task, corpus).translations()) {
    if (vocabulary.can_read(codes[source]) && vocabulary.find_language(codes[target])) continue;
    throw UserError(
        "a task needs translations from {} to {}, but {} knows only: {}; narrow the task, or give another model",
        codes[source], codes[target], task.model(), fmt::join(vocabulary.languages(), ", "));
  }
}

void check_transfer(const StageConfig& stage, bool begun, const Transformer& model, const Corpus& corpus) {
  try {
    for (const ParentConfig& parent : stage.init()) {
      if (!begun) check_parent(parent, stage, model, corpus);
    }
    if (!begun) check_one_table(stage, model);
    if (!stage.freeze().empty() && parameters_of(model, stage.freeze()).size() == model.parameters().all().size())
      throw UserError("all of the model is frozen; take a part out of 'freeze'");
    for (const TaskConfig& task : stage.tasks()) {
      if (task.has_model()) check_task_model(task, corpus);
    }
  } catch (const UserError& error) {
    throw UserError("stage '{}': {}", stage.name(), error.what());
  }
}

void transfer_weights(const StageConfig& stage, const Transformer& model, const Corpus& corpus) {
  for (const ParentConfig& parent : stage.init()) {
    if (parent.has_model() || !parent.related().empty() || parent.encoder_as_decoder())
      take_weights(parent, parent.has_model() ? *load_model(parent.model(), {}) : model, model);
    if (parent.vectors().empty()) continue;
    const int64_t pieces = take_word_vectors(model, {parent.vectors().begin(), parent.vectors().end()});
    log::info("{} of {} pieces start from word vectors", pieces, model.vocabulary().pieces());
  }
  // The encoder that an adapter serves may come later in the list.
  for (const ParentConfig& parent : stage.init()) {
    if (parent.has_adapter())
      fit_pivot_adapter(stage, parent.adapter(), model, *load_model(parent.model(), model.parameters().compute()),
                        corpus);
  }
}

}  // namespace gourmet
