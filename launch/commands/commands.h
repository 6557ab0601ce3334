#pragma once

#include <CLI/CLI.hpp>

/// Each function adds one sub-command of `gourmet`, with its options and what it does.
namespace gourmet::commands {

void add_prepare(CLI::App& app);
void add_train(CLI::App& app);
void add_status(CLI::App& app);
void add_checkpoint(CLI::App& app);
void add_translate(CLI::App& app);
void add_evaluate(CLI::App& app);
void add_score(CLI::App& app);
void add_options(CLI::App& app);
void add_doctor(CLI::App& app);
void add_demo(CLI::App& app);

}  // namespace gourmet::commands
