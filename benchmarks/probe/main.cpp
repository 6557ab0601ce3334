#include <sys/resource.h>

#include <nlohmann/json.hpp>

#include "benchmarks/probe/probe.h"
#include "common/stopwatch.h"
#include "coordinator/batch_plan.h"
#include "launch/command_line.h"
#include "launch/run_arguments.h"

namespace gourmet::probe {

void count_reads(const RunSetup& setup) {
  const Stopwatch clock;
  rusage before{};
  getrusage(RUSAGE_SELF, &before);
  int64_t sentences = 0;
  size_t tokens = 0;
  BatchPlan plan(setup.config, setup.corpus);
  while (const std::optional<PlannedStep> step = plan.next()) {
    for (const PlannedExample& example : step->examples) {
      const Direction& direction = setup.corpus.training_texts()[example.direction];
      tokens += direction.source_tokens(example.sentence).size() + direction.target_tokens(example.sentence).size();
    }
    sentences += std::ssize(step->examples);
  }
  rusage after{};
  getrusage(RUSAGE_SELF, &after);
  fmt::print("{}\n", nlohmann::json{{"seconds", clock.seconds()},
                                    {"sentences", sentences},
                                    {"tokens", tokens},
                                    {"cold_reads", after.ru_majflt - before.ru_majflt},
                                    {"bytes_read", 512 * (after.ru_inblock - before.ru_inblock)}}
                         .dump());
}

void list_sentences(const Corpus& corpus) {
  const Vocabulary& vocabulary = corpus.vocabulary();
  nlohmann::json sentences;
  for (const Direction& text : corpus.training_texts()) {
    for (int64_t i = 0; i < text.size(); ++i)
      sentences[vocabulary.languages()[text.target()]].push_back(vocabulary.decode(text.target_tokens(i)));
  }
  fmt::print("{}\n", sentences.dump());
}

void age_checkpoint(const RunSetup& setup, int64_t step) {
  const Checkpoint newest = Checkpoint::open(checkpoints_in(setup.run.root()).front());
  CheckpointManifest manifest = newest.manifest;
  PlanState& plan = *manifest.mutable_plan();
  // As after steps of 50,000 tokens.
  const int64_t factor = step * 50'000 / manifest.totals().target_tokens();
  for (auto& [name, drawn] : *plan.mutable_cursors()) drawn *= factor;
  plan.set_step(step);
  plan.set_stage_step(step);
  manifest.mutable_totals()->set_updates(step);
  manifest.set_metrics_bytes(static_cast<int64_t>(fs::file_size(setup.run.metrics())));
  const fs::path aged = checkpoint_path(setup.run, step);
  fs::rename(newest.folder, draft_path(aged));
  commit_checkpoint(aged, manifest);
  fmt::print("{}\n", nlohmann::json{{"checkpoint", aged.string()}}.dump());
}

}  // namespace gourmet::probe

int main(int argc, char** argv) {
  using namespace gourmet;
  CLI::App app("Helps the benchmarks look inside Gourmet.", "scale-probe");
  app.require_subcommand(1);
  RunArguments run;
  const auto add = [&](const char* name, const std::function<void(const RunSetup&)>& action) {
    CLI::App* command = app.add_subcommand(name);
    run.add_to(*command);
    return command->callback([&run, action] { action(RunSetup(run.file, run.overrides)); });
  };
  probe::Load load;
  CLI::App* loading = add("load", [&](const RunSetup& setup) { probe::load_coordinator(setup, load); });
  loading->add_option("--ranks", load.ranks);
  loading->add_option("--pool", load.pool_workers);
  add("reads", probe::count_reads);
  app.add_subcommand("sentences")->add_option_function<std::string>("CORPUS", [](const std::string& corpus) {
    probe::list_sentences(Corpus(corpus));
  });
  int64_t step = 0;
  add("age", [&](const RunSetup& setup) { probe::age_checkpoint(setup, step); })
      ->add_option("--step", step)
      ->required();
  return run_command_line(app, argc, argv);
}
