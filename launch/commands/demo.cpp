#include "common/log.h"
#include "data/prepare.h"
#include "launch/commands/commands.h"
#include "launch/demo/locale_corpus.h"
#include "launch/local_run.h"
#include "launch/model_arguments.h"
#include "worker/assessment.h"

namespace gourmet::commands {
namespace {

constexpr int kRanks = 2;
constexpr int kSentencesPerDirection = 50;
constexpr int kShownSentences = 6;

constexpr std::string_view kFirstStage = R"(# Written by `gourmet demo`.
run: run
corpus: corpus
model: {preset: tiny}
train: {batch_tokens: 1000}
validation: {every: 0}
stages:
  - {name: multilingual, steps: 450}
)";
constexpr std::string_view kSecondStage = R"(  - name: zero-shot
    steps: 200
    tasks: [{kind: translate}, {kind: robt}]
)";

struct DemoArguments {
  std::string out = "gourmet-demo";
  std::string corpus;
};

struct Trial {
  std::string name;
  Hypotheses hypotheses;
  Report report;
};

void make_corpus(const fs::path& folder, const std::string& own_text) {
  PrepareOptions options{.inputs = {{own_text}}, .out = folder / "corpus", .vocab_size = 4000, .overwrite = true};
  if (own_text.empty()) {
    fmt::print(
        "This corpus is generated from ICU's locale data: numbers, dates, amounts and place names.\n"
        "Its scores say nothing about real text. Every training pair has English on one side.\n\n");
    write_locale_corpus(folder / "text");
    options.inputs.paths = {folder / "text"};
    options.vocab_size = 1000;
  }
  fmt::print("{}\n", format_report(prepare(options)));
  std::fflush(stdout);
}

void show_sentences(const Corpus& corpus, Split split, const std::vector<Trial>& trials) {
  const std::vector<DirectionScores>& directions = trials.front().report.directions;
  const bool has_zero_shot = trials.front().report.mean(Report::Group::zero_shot).has_value();
  std::vector<int> candidates;
  const auto& sentences = trials.front().hypotheses.sentences();
  for (int i = 0; i < sentences.size(); ++i) {
    if (directions[sentences[i].direction()].supervised != has_zero_shot) candidates.push_back(i);
  }
  fmt::print("\nUnseen {} sentences, evenly spaced through the {} set:\n", has_zero_shot ? "zero-shot" : "supervised",
             split_name(split));
  const size_t shown = std::min<size_t>(kShownSentences, candidates.size());
  for (size_t k = 0; k < shown; ++k) {
    const int i = candidates[k * (candidates.size() - 1) / std::max<size_t>(shown - 1, 1)];
    const int d = sentences[i].direction();
    const Direction& direction = corpus.directions(split)[d];
    fmt::print("\n  {:<13}{}\n", directions[d].source + " > " + directions[d].target,
               corpus.vocabulary().decode(direction.source_tokens(sentences[i].index())));
    for (const Trial& trial : trials) fmt::print("  {:<13}{}\n", trial.name, trial.hypotheses.sentences(i).text());
    fmt::print("  {:<13}{}\n", "reference", corpus.vocabulary().decode(direction.target_tokens(sentences[i].index())));
  }
}

void show_scores(const std::vector<Trial>& trials) {
  fmt::print("\n{:<26}{:>7}{:>7}{:>11}\n", "", "BLEU", "chrF", "on target");
  for (const auto& [group, name] :
       {std::pair{Report::Group::supervised, "supervised"}, {Report::Group::zero_shot, "zero-shot"}}) {
    for (const Trial& trial : trials) {
      if (const std::optional<Scores> mean = trial.report.mean(group)) {
        fmt::print("{:<12}{:<14}{:>7.1f}{:>7.1f}{:>10.1f}%\n", name, trial.name, mean->bleu, mean->chrf,
                   mean->on_target);
      }
    }
  }
}

void run_demo(const DemoArguments& arguments) {
  const fs::path folder = fs::absolute(arguments.out);
  const fs::path config = folder / "demo.yaml";
  if (fs::exists(folder) && !fs::is_empty(folder) &&
      !(fs::exists(config) && read_file(config).starts_with(kFirstStage.substr(0, 28)))) {
    throw UserError("{} holds something other than an earlier demo; choose another --out", folder);
  }
  fs::create_directories(folder);
  write_file_atomically(config, kFirstStage);
  make_corpus(folder, arguments.corpus);
  fs::remove_all(folder / "run");

  const Corpus corpus(folder / "corpus");
  const Split split = corpus.directions(Split::test).empty() ? Split::dev : Split::test;
  Assessment assessment(corpus, corpus.vocabulary());
  assessment.choose(corpus.directions(split), kSentencesPerDirection);
  std::vector<Trial> trials;
  const auto train_and_try = [&](const std::string& name, int pool) {
    train_locally({config}, kRanks, pool);
    const std::unique_ptr<Transformer> model = ModelArguments{folder / "run"}.load();
    Aids none(*model, {});
    Hypotheses hypotheses = assessment.translate(*model, none, {.width = 1});
    Report report = assessment.score({&hypotheses, 1});
    trials.push_back({name, std::move(hypotheses), std::move(report)});
  };
  train_and_try("before ROBt", 0);
  if (corpus.vocabulary().languages().size() > 2) {
    write_file_atomically(config, fmt::format("{}{}", kFirstStage, kSecondStage));
    train_and_try("after ROBt", 1);
  } else {
    log::info("two languages have no zero-shot direction, so there is no back-translation stage");
  }

  if (assessment.empty()) {
    log::info("the text has no test or dev set to score");
  } else {
    show_sentences(corpus, split, trials);
    show_scores(trials);
  }
  fmt::print("\nThe configuration is {}, and the model for `gourmet translate` is {}\n", config, folder / "run");
}

}  // namespace

void add_demo(CLI::App& app) {
  const auto arguments = std::make_shared<DemoArguments>();
  CLI::App& command = kDemo.add_to(app);
  command.add_option("--out", arguments->out, "Folder to work in; an earlier demo there is replaced")
      ->capture_default_str();
  command.add_option("--corpus", arguments->corpus,
                     "A folder of your own parallel text, instead of the generated corpus");
  command.callback([arguments] { run_demo(*arguments); });
}

}  // namespace gourmet::commands
