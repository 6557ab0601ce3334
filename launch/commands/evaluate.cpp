#include <nlohmann/json.hpp>

#include "common/log.h"
#include "launch/aid_arguments.h"
#include "launch/commands/commands.h"
#include "launch/list_options.h"
#include "worker/assessment.h"

namespace gourmet::commands {
namespace {

struct EvaluateArguments {
  ModelArguments model;
  SearchArguments search;
  AidArguments aids;
  std::string corpus;
  std::string split = "test";
  std::vector<std::string> from;
  std::vector<std::string> to;
  int64_t sentences = INT64_MAX;
  bool json = false;
};

void evaluate(const EvaluateArguments& arguments) {
  const Corpus corpus(arguments.corpus);
  const Split split = arguments.split == "dev" ? Split::dev : Split::test;
  const std::unique_ptr<Transformer> model = arguments.model.load();
  std::vector<Direction> directions = corpus.directions(split);
  const auto leaves_out = [&](const std::vector<std::string>& codes, Language language) {
    for (const std::string& code : codes) {
      if (corpus.vocabulary().language(code) == language) return false;
    }
    return !codes.empty();
  };
  std::erase_if(directions, [&](const Direction& way) {
    return leaves_out(arguments.from, way.source()) || leaves_out(arguments.to, way.target());
  });
  Assessment assessment(corpus, model->vocabulary());
  assessment.choose(directions, arguments.sentences);
  if (assessment.empty()) {
    throw UserError("{} has no {} set in the model's languages{}; prepare one, or choose another --split",
                    arguments.corpus, arguments.split,
                    arguments.from.empty() && arguments.to.empty() ? "" : " and those asked for");
  }
  assessment.pivot_through(arguments.search.pivot);
  const std::unique_ptr<Aids> aids = arguments.aids.open(*model);
  aids->check_for(assessment.ways());
  const Hypotheses hypotheses = assessment.translate(*model, *aids, arguments.aids.search(arguments.search));
  const Report report = assessment.score({&hypotheses, 1});
  if (const size_t unknown = directions.size() - report.directions.size()) {
    log::warn("{} directions are left out: the model does not know their languages", unknown);
  }
  fmt::print("{}", arguments.json ? to_json(report).dump() + "\n" : to_table(report));
}

}  // namespace

void add_evaluate(CLI::App& app) {
  const auto arguments = std::make_shared<EvaluateArguments>();
  CLI::App& command = kEvaluate.add_to(app);
  arguments->model.add_to(command);
  arguments->search.add_to(command);
  command.add_option("CORPUS", arguments->corpus, "What `gourmet prepare` wrote")->required();
  command.add_option("--split", arguments->split)->check(CLI::IsMember({"dev", "test"}))->capture_default_str();
  as_list(command.add_option("--from", arguments->from, "Only these source languages"), "LANG");
  as_list(command.add_option("--to", arguments->to, "Only these target languages"), "LANG");
  command.add_option("--sentences", arguments->sentences, "Only the first so many of each direction")
      ->check(CLI::PositiveNumber);
  command.add_flag("--json", arguments->json, "Print JSON instead of a table");
  arguments->aids.add_to(command);
  command.callback([arguments] { evaluate(*arguments); });
}

}  // namespace gourmet::commands
