#pragma once

#include <CLI/CLI.hpp>

namespace gourmet {
struct PrepareOptions;
}

/// Each function adds one sub-command of `gourmet`, with its options and what it does.
namespace gourmet::commands {

/// `run` prepares, alone or on several ranks.
void add_prepare(CLI::App& app, const std::function<void(const PrepareOptions&)>& run);
void add_train(CLI::App& app);
void add_submit(CLI::App& app);
void add_status(CLI::App& app);
void add_report(CLI::App& app);
/// Returns the command, whose `average` is added apart.
CLI::App& add_checkpoint(CLI::App& app);
void add_score(CLI::App& app);
void add_lexicon(CLI::App& app);
void add_options(CLI::App& app);

/// LibTorch takes 0.4 s and 100 MB to load, and MPI more. `gourmet` links neither: it only lists the commands that need
/// them, and hands those on to another program.
struct HandedOn {
  const char* name;
  const char* summary;
  const char* program;

  CLI::App& add_to(CLI::App& app) const { return *app.add_subcommand(name, summary); }
};

/// Handed on only among several ranks.
inline constexpr HandedOn kPrepare{"prepare", "Turn parallel text into a corpus", "gourmet-prepare"};
inline constexpr HandedOn kTranslate{"translate", "Translate standard input, line by line", "gourmet-model"};
inline constexpr HandedOn kRescore{"rescore", "Print a model's log-probability of each given translation",
                                   "gourmet-model"};
inline constexpr HandedOn kExport{"export", "Write a model to deploy, for Gourmet or CTranslate2", "gourmet-model"};
inline constexpr HandedOn kImport{"import", "Read an OPUS-MT, M2M-100 or NLLB model", "gourmet-model"};
inline constexpr HandedOn kEvaluate{"evaluate", "Score a model on every direction of a corpus", "gourmet-model"};
inline constexpr HandedOn kAverage{"average", "Write the mean of the last stage's newest checkpoints as a model",
                                   "gourmet-model"};
inline constexpr HandedOn kLanguages{
    "languages", "Compare a model's languages: vectors, clusters, a tree, whom to transfer from", "gourmet-model"};
inline constexpr HandedOn kEmbeddings{"embeddings", "Train, align and score cross-lingual word vectors",
                                      "gourmet-model"};
inline constexpr HandedOn kBacktranslate{"backtranslate", "Add back-translations of its monolingual text to a corpus",
                                         "gourmet-backtranslate"};
inline constexpr HandedOn kDemo{"demo", "Train a tiny model on two ranks, and show what back-translation adds",
                                "gourmet-model"};
inline constexpr HandedOn kDoctor{
    "doctor", "Under mpirun: show where each rank runs, and check its ops and its network", "gourmet-doctor"};

void add_translate(CLI::App& app);
void add_rescore(CLI::App& app);
void add_export(CLI::App& app);
void add_import(CLI::App& app);
void add_evaluate(CLI::App& app);
void add_average(CLI::App& checkpoint);
void add_languages(CLI::App& app);
void add_embeddings(CLI::App& app);
void add_demo(CLI::App& app);

}  // namespace gourmet::commands
