#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "common/config.pb.h"

namespace gourmet {

/// Reads RUN.yaml, then applies KEY=VALUE overrides such as `model.width=256` or `stages.0.steps=50`.
/// Relative paths start at the file's folder, or at the current folder in an override.
Config load_config(const std::filesystem::path& file, const std::vector<std::string>& overrides = {});

/// Throws a UserError if a number is outside its limits, in a configuration that `load_config` has not made.
void check_limits(const google::protobuf::Message& config);

/// Fills in the defaults that depend on other options or on the size of the corpus, and checks that options agree.
void resolve_defaults(Config& config, int64_t training_tokens);

/// The first stage's first parent that is another model. Null if the run starts from nothing.
const ParentConfig* first_parent(const Config& config);

/// Whether a task trains one stack on text, and so no direction.
bool models_text(const TaskConfig& task);

/// Fills in and checks what depends on the run's language model, lexicons and second sources.
void resolve_aids(Config& config);

/// As `resolve_defaults`, for one task.
void resolve_task(TaskConfig& task, StageConfig::Teacher teacher);

/// YAML that `load_config` reads back, with every option that has a value.
std::string to_yaml(const Config& config);

/// The first difference that keeps weights of one model from serving the other, in words; empty if there is none.
std::string structural_difference(const ModelConfig& trained, const ModelConfig& wanted);

/// Every option with its default and meaning, as a Markdown page.
std::string options_reference();

}  // namespace gourmet
