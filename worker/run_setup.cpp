#include "worker/run_setup.h"

#include <algorithm>

#include "common/config.h"
#include "coordinator/batch_plan.h"
#include "worker/parent_model.h"

namespace gourmet {
namespace {

void default_to_stored_pairs(Config& config, const Corpus& corpus) {
  if (std::ranges::none_of(corpus.training_texts(), &Direction::is_synthetic)) return;
  for (StageConfig& stage : *config.mutable_stages()) {
    if (!stage.tasks().empty()) continue;
    stage.add_tasks();
    TaskConfig& stored = *stage.add_tasks();
    stored.set_kind(TaskConfig::KIND_STORED);
    stored.set_weight(2);
  }
}

}  // namespace

RunSetup::RunSetup(const fs::path& file, const std::vector<std::string>& overrides)
    : config(load_config(file, overrides)), corpus(config.corpus()), run(config.run()) {
  if (run.root() == config.corpus())
    throw UserError("'run' and 'corpus' are both {}; give the run a folder of its own", run.root());
  if (fs::exists(run.metrics()) && !fs::exists(run.config())) {
    throw UserError("{} is not from a Gourmet run, and would be overwritten; set 'run' to a new folder", run.metrics());
  }
  default_to_stored_pairs(config, corpus);
  follow_parent(config, corpus.vocabulary());
  resolve_defaults(config, corpus.training_tokens());
  const BatchPlan checks_the_tasks(config, corpus);
}

void RunSetup::check_resumes(const Checkpoint& checkpoint) const {
  const Config& before = checkpoint.manifest.config();
  const std::string fine_tune = fmt::format("set 'run' to a new folder and add `init: {}`", run.root());
  if (checkpoint.manifest.corpus_fingerprint() != corpus.fingerprint()) {
    throw UserError(
        "{} is not the corpus that {} was trained on; to resume, restore it; to fine-tune on this one, "
        "prepare it with the old corpus as --vocab, {}",
        config.corpus(), run.root(), fine_tune);
  }
  if (const std::string difference = structural_difference(before.model(), config.model()); !difference.empty()) {
    throw UserError("{} in {}; restore the value, or set 'run' to a new folder", difference, run.root());
  }
  if (before.train().optimizer() != config.train().optimizer()) {
    throw UserError("{} was trained with another train.optimizer; restore it, or {}", run.root(), fine_tune);
  }
}

}  // namespace gourmet
