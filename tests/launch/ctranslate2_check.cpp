#include "tests/launch/ctranslate2_check.h"

#include "models/search/translator.h"
#include "worker/saved_model.h"

namespace gourmet::testing {
namespace {

fs::path toy_test_file(const std::string& language) {
  return toy_corpus_folder().parent_path() / ("text/opus.de-en-test." + language);
}

std::vector<std::string> names_of(const Tokens& tokens, const Vocabulary& vocabulary) {
  std::vector<std::string> names;
  for (const Token token : tokens) names.push_back(vocabulary.name(token));
  return names;
}

/// Also has Gourmet's own translations, as `expected`.
nlohmann::json job_for(const Exportable& exportable, const fs::path& folder) {
  const auto& [path, from, to, length] = exportable;
  const Outcome outcome =
      gourmet({"export", path, "--format", "ctranslate2", "--from", from, "--to", to, "--out", folder});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  const auto model = load_model(path, {});
  const Vocabulary& vocabulary = model->vocabulary();
  const Language target = vocabulary.language(to);
  const Tokens prefix = vocabulary.decoder_prefix(target);
  const std::array lengths{std::max(length, 1), length > 0 ? length : 20};
  nlohmann::json job{
      {"model", folder}, {"lengths", lengths}, {"prefix", names_of({prefix.begin() + 1, prefix.end()}, vocabulary)}};
  Translator translator(*model, {.search = {.width = 1, .min_length = lengths[0]}, .max_length = lengths[1]});
  for (const std::string& line : lines_of(read_file(toy_test_file("en")))) {
    job["sources"].push_back(line);
    const Source source{vocabulary.encode(line), target, 0, vocabulary.find_language(from).value_or(0)};
    job["expected"].push_back(names_of(translator.translate({&source, 1})[0].tokens, vocabulary));
  }
  for (const std::string& line : lines_of(read_file(toy_test_file("de")))) {
    job["targets"].push_back(
        names_of(model->output().spell(vocabulary.for_text_in(to).encode(line), target), vocabulary));
  }
  return job;
}

}  // namespace

std::vector<double> rescored(const fs::path& model, const std::string& from, const std::string& to) {
  const Outcome outcome = gourmet(
      {"rescore", model, "--from", from, "--to", to, "--device", "cpu", toy_test_file("en"), toy_test_file("de")});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  std::vector<double> scores;
  for (const std::string& line : lines_of(outcome.out)) scores.push_back(std::stod(line));
  return scores;
}

void expect_ctranslate2_agrees(const std::vector<Exportable>& models) {
  const Scratch scratch;
  nlohmann::json jobs;
  for (const Exportable& model : models) jobs.push_back(job_for(model, scratch / std::to_string(jobs.size())));
  const Outcome outcome = run({oracle_python(), source_folder() / "tests/launch/ctranslate2_oracle.py"}, jobs.dump());
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const nlohmann::json answers = nlohmann::json::parse(outcome.out);
  for (size_t i = 0; i < models.size(); ++i) {
    SCOPED_TRACE(models[i].model);
    EXPECT_EQ(answers[i]["translations"], jobs[i]["expected"]);
    EXPECT_THAT(
        answers[i]["scores"].get<std::vector<double>>(),
        ::testing::Pointwise(::testing::DoubleNear(1e-3), rescored(models[i].model, models[i].from, models[i].to)));
  }
}

}  // namespace gourmet::testing
