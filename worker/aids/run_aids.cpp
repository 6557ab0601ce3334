#include "worker/aids/run_aids.h"

#include "common/config.h"
#include "common/log.h"
#include "coordinator/task.h"

namespace gourmet {
namespace {

/// Returns the file that has an output for every source.
fs::path complete_file(const SecondSourceConfig& config, const RunSetup& setup) {
  const Vocabulary& vocabulary = setup.corpus.vocabulary();
  const std::pair way(vocabulary.language(config.from()), vocabulary.language(config.to()));
  std::vector<Tokens> sources;
  std::string recipe = config.SerializeAsString();
  for (const Split split : {Split::train, Split::dev}) {
    for (const Direction& pairs : setup.corpus.directions(split)) {
      for (int64_t i = 0; std::pair(pairs.source(), pairs.target()) == way && i < pairs.size(); ++i)
        recipe = checksum(recipe.append(vocabulary.decode(sources.emplace_back(pairs.source_tokens(i)))));
    }
  }
  SecondSource second(config, vocabulary);
  if (config.has_file()) {
    second.outputs(sources);
    return config.file();
  }
  fs::path file = setup.run.second_source(checksum(recipe));
  if (fs::exists(file)) return file;
  log::info("running {} on {} sentences", config.command(0), sources.size());
  write_file_atomically(file, second.table(sources));
  return file;
}

void check_language_model(const LanguageModel& language_model, const RunSetup& setup) {
  for (const StageConfig& stage : setup.config.stages()) {
    for (const TaskConfig& config : stage.tasks()) {
      const Task task(config, setup.corpus);
      for (const Direction& pairs : setup.corpus.directions(Split::train)) {
        if ((config.prior() > 0 || setup.config.model().fusion()) && task.covers(pairs.source(), pairs.target()))
          language_model.own(pairs.target());
      }
      if (config.kind() != TaskConfig::KIND_PROBABILISTIC) continue;
      for (const auto& [origin, sampled] : task.translations()) language_model.own(sampled);
    }
  }
}

}  // namespace

std::unique_ptr<Aids> open_aids(const Ranks& ranks, const RunSetup& setup, const Transformer& model) {
  AidOptions options = AidOptions::of(setup.config);
  for (SecondSourceConfig& second : options.second_sources) {
    std::string file;
    ranks.together([&] {
      if (ranks.leads()) file = complete_file(second, setup);
    });
    second.set_file(ranks.broadcast(file));
  }
  std::unique_ptr<Aids> aids;
  ranks.together([&] {
    aids = std::make_unique<Aids>(model, std::move(options));
    const std::vector<std::string>& codes = model.vocabulary().languages();
    std::vector<Aids::Way> ways;
    for (const Direction& pairs : setup.corpus.directions(Split::train))
      ways.emplace_back(codes[pairs.source()], codes[pairs.target()]);
    aids->check_for(ways);
    if (aids->language_model() != nullptr) check_language_model(*aids->language_model(), setup);
  });
  return aids;
}

}  // namespace gourmet
