#include "common/config.h"
#include "common/errors.h"

namespace gourmet {
namespace {

void refuse_if(bool misplaced, std::string_view key, std::string_view home) {
  if (misplaced) throw UserError("'{}' needs {}; remove it", key, home);
}

void resolve_noise(TaskConfig& task) {
  const bool adds_noise = task.kind() == TaskConfig::KIND_AUTOENCODE;
  for (const auto& [given, key] : {std::pair{task.has_shuffle(), "shuffle"},
                                   {task.has_drop(), "drop"},
                                   {task.has_blank(), "blank"},
                                   {task.has_spans(), "spans"}})
    refuse_if(given && !adds_noise, key, "an autoencode task");
  refuse_if(task.has_span_length() && task.spans() == 0, "span_length", "'spans'");
  if (task.spans() > 0 && !task.has_span_length()) task.set_span_length(3.5);
  if (!adds_noise || task.spans() > 0) return;
  if (!task.has_shuffle()) task.set_shuffle(3);
  if (!task.has_drop()) task.set_drop(0.1);
  if (!task.has_blank()) task.set_blank(0.1);
}

void resolve_search(TaskConfig& task) {
  if (task.kind() == TaskConfig::KIND_BACKTRANSLATE && !task.has_search())
    task.set_search(TaskConfig::SEARCH_RESTRICTED);
  const bool has_beam = task.search() == TaskConfig::SEARCH_BEAM || task.search() == TaskConfig::SEARCH_N_BEST;
  const bool restricted = task.search() == TaskConfig::SEARCH_RESTRICTED;
  refuse_if(task.has_beam() && !has_beam, "beam", "search: beam or n_best");
  refuse_if(task.has_threshold() && !restricted, "threshold", "search: restricted");
  if (has_beam && !task.has_beam()) task.set_beam(task.search() == TaskConfig::SEARCH_BEAM ? 4 : 8);
  if (restricted && !task.has_threshold()) task.set_threshold(0.1);
}

void resolve_text(TaskConfig& task) {
  const bool cloze = task.kind() == TaskConfig::KIND_CLOZE;
  refuse_if(task.has_stack() && !models_text(task), "stack", "a language_model or cloze task");
  refuse_if(task.has_mask() && !cloze, "mask", "a cloze task");
  if (models_text(task) && !task.has_stack())
    task.set_stack(cloze ? TaskConfig::STACK_ENCODER : TaskConfig::STACK_DECODER);
  refuse_if(task.pairs() && (!cloze || task.stack() != TaskConfig::STACK_ENCODER), "pairs",
            "a cloze task for the encoder");
  refuse_if(!task.from().empty() && task.stack() == TaskConfig::STACK_DECODER, "from",
            "`stack: encoder`, since the decoder writes the languages of 'to'");
  if (cloze && !task.has_mask()) task.set_mask(0.15);
}

void resolve_loss(TaskConfig& task) {
  refuse_if(task.prior() > 0 && models_text(task), "prior", "a task that translates");
  refuse_if(task.has_prior_temperature() && !task.has_prior(), "prior_temperature", "'prior'");
  if (task.prior() > 0 && !task.has_prior_temperature()) task.set_prior_temperature(2);
  const bool probabilistic = task.kind() == TaskConfig::KIND_PROBABILISTIC;
  refuse_if(task.has_samples() && !probabilistic, "samples", "a probabilistic task");
  refuse_if(task.has_reinforce() && !probabilistic, "reinforce", "a probabilistic task");
  if (probabilistic && !task.has_samples()) task.set_samples(2);
  if (probabilistic && !task.has_reinforce()) task.set_reinforce(0.03);
}

void resolve_terms(TaskConfig& task) {
  const bool marks = task.kind() == TaskConfig::KIND_TERMS;
  refuse_if(task.has_annotate() && !marks, "annotate", "a terms task");
  refuse_if(task.has_swap() && !marks, "swap", "a terms task");
  if (marks && !task.has_annotate()) task.set_annotate(0.3);
  if (marks && !task.has_swap()) task.set_swap(0.3);
}

}  // namespace

bool models_text(const TaskConfig& task) {
  return task.kind() == TaskConfig::KIND_LANGUAGE_MODEL || task.kind() == TaskConfig::KIND_CLOZE;
}

void resolve_task(TaskConfig& task, StageConfig::Teacher teacher) {
  const bool pivots = task.kind() == TaskConfig::KIND_PIVOT;
  const bool robt = task.kind() == TaskConfig::KIND_ROBT;
  const bool decodes = pivots || robt || task.kind() == TaskConfig::KIND_BACKTRANSLATE;
  const bool can_turn = pivots || (robt && task.origin() == TaskConfig::ORIGIN_SOURCE);
  refuse_if(!can_turn && task.forward() > 0, "forward", "a pivot task, or a robt task with origin: source");
  refuse_if(!pivots && !task.via().empty(), "via", "a pivot task");
  refuse_if(!decodes && task.has_model(), "model", "a backtranslate, pivot or robt task");
  refuse_if(!decodes && task.has_search(), "search", "a backtranslate, pivot or robt task");
  refuse_if(!decodes && task.kind() != TaskConfig::KIND_STORED && task.tag(), "tag", "a task with synthetic sources");
  if (can_turn && !task.has_forward() && !task.has_model() && teacher == StageConfig::TEACHER_FIXED)
    task.set_forward(0.5);
  resolve_noise(task);
  resolve_search(task);
  resolve_text(task);
  resolve_loss(task);
  resolve_terms(task);
}

}  // namespace gourmet
