#include <algorithm>

#include "common/config.h"
#include "common/errors.h"

namespace gourmet {
namespace {

void check_stage(const StageConfig& stage, const Config& config) {
  const auto require = [&](bool holds, std::string_view cure) {
    if (!holds) throw UserError("stage '{}': {}", stage.name(), cure);
  };
  const ModelConfig& model = config.model();
  bool has_kl = model.latent() > 0;
  for (const TaskConfig& task : stage.tasks()) {
    const TaskConfig::Kind kind = task.kind();
    has_kl |= kind == TaskConfig::KIND_PROBABILISTIC;
    require(config.has_language_model() || (task.prior() == 0 && kind != TaskConfig::KIND_PROBABILISTIC),
            "a prior or a probabilistic task needs a language model; train one, and name it as `language_model`");
    require(!config.lexicons().empty() || (kind != TaskConfig::KIND_TERMS && kind != TaskConfig::KIND_LEXICON),
            "a terms or lexicon task needs a dictionary; name one in `lexicons`");
    require(kind != TaskConfig::KIND_TERMS || model.terms() != ModelConfig::TERMS_NONE,
            "a terms task needs a model that reads them; set model.terms to append or replace");
    require(kind != TaskConfig::KIND_CLOZE || task.stack() != TaskConfig::STACK_DECODER || !model.merged_attention(),
            "with merged attention the decoder cannot look ahead, as cloze needs; use language_model");
  }
  require(has_kl || (stage.kl_warmup() == 0 && stage.free_bits() == 0),
          "'kl_warmup' and 'free_bits' need model.latent or a probabilistic task; remove them");
  require(model.latent() > 0 || stage.posterior() == StageConfig::POSTERIOR_SOURCE,
          "'posterior' needs a latent vector; set model.latent, to 32 for example");
}

}  // namespace

void resolve_aids(Config& config) {
  ModelConfig& model = *config.mutable_model();
  const auto has_task = [&](TaskConfig::Kind kind) {
    return std::ranges::any_of(config.stages(), [&](const StageConfig& stage) {
      return std::ranges::contains(stage.tasks(), kind, &TaskConfig::kind);
    });
  };
  const bool marks_terms = has_task(TaskConfig::KIND_TERMS);
  if (!config.lexicons().empty() && model.lexicon() == ModelConfig::LEXICON_NONE && !marks_terms &&
      !has_task(TaskConfig::KIND_LEXICON))
    throw UserError("nothing uses `lexicons`; set model.lexicon, or add a terms or lexicon task");
  if (marks_terms && !model.has_terms()) model.set_terms(ModelConfig::TERMS_APPEND);
  if (!config.second_sources().empty() && !model.has_second_source()) model.set_second_source(true);
  for (const SecondSourceConfig& second : config.second_sources()) {
    if (!second.has_from() || !second.has_to() || second.has_file() != second.command().empty())
      throw UserError("each of second_sources needs 'from', 'to', and either 'file' or 'command'");
  }
  for (const StageConfig& stage : config.stages()) check_stage(stage, config);
}

}  // namespace gourmet
