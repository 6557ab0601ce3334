#include <unistd.h>

#include <nlohmann/json.hpp>

#include "common/log.h"
#include "data/cleaning.h"
#include "data/formats/line_reader.h"
#include "evaluation/metrics.h"
#include "launch/commands/commands.h"

namespace gourmet::commands {
namespace {

struct ScoreOptions {
  std::string reference;
  std::string language;
  std::string tokenizer;
  bool json = false;
};

/// Lines are not cleaned, since published scores are of the text as it is. Every metric takes a CR for white space.
std::vector<std::string> read_sentences(const fs::path& path, const std::string& name) {
  std::vector<std::string> sentences;
  LineReader reader({path, name});
  while (auto line = reader.next()) {
    if (line->size() > kMaxLineBytes) {
      throw UserError("line {} of {} is longer than {} bytes; put one sentence on each line", reader.lines(), name,
                      kMaxLineBytes);
    }
    if (!is_utf8(*line)) {
      throw UserError("line {} of {} is not UTF-8; convert the text with `iconv -f ENCODING -t UTF-8`", reader.lines(),
                      name);
    }
    sentences.emplace_back(*line);
  }
  return sentences;
}

Tokenizer choose_tokenizer(const ScoreOptions& options, Lines references) {
  for (const auto& [name, tokenizer] : kTokenizerNames) {
    if (name == options.tokenizer) return tokenizer;
  }
  const auto unspaced = [](const std::string& line) { return !line.empty() && !line.contains(' '); };
  if (options.language.empty() && 2 * std::ranges::count_if(references, unspaced) > std::ssize(references)) {
    log::warn("most references have no spaces; for Chinese, Japanese or Thai, BLEU needs --language CODE");
  }
  return tokenizer_for(options.language);
}

void score(const ScoreOptions& options) {
  const auto references = read_sentences(options.reference, options.reference);
  if (references.empty()) throw UserError("{} is empty; it needs one reference sentence a line", options.reference);
  if (isatty(STDIN_FILENO)) {
    throw UserError("the hypotheses come from standard input: gourmet score REFERENCE <hypotheses");
  }
  const auto hypotheses = read_sentences("/dev/stdin", "standard input");
  if (hypotheses.size() != references.size()) {
    throw UserError("standard input has {} lines but {} has {}; give one hypothesis, even if blank, for each reference",
                    hypotheses.size(), options.reference, references.size());
  }
  if (std::ranges::all_of(hypotheses, evaluation::is_nfc) != std::ranges::all_of(references, evaluation::is_nfc)) {
    log::warn(
        "only one side is in Unicode's form NFC, so letters that look alike may not match, as in sacreBLEU; "
        "`uconv -x nfc` converts the other");
  }

  const std::tuple<const char*, const char*, Score> scores[] = {
      {"bleu", "BLEU", bleu(hypotheses, references, choose_tokenizer(options, references))},
      {"chrf", "chrF", chrf(hypotheses, references)},
      {"chrf++", "chrF++", chrf(hypotheses, references, 2)},
      {"ter", "TER", ter(hypotheses, references)}};
  if (!options.json) {
    for (const auto& [key, title, result] : scores)
      fmt::print("{:<6} {:6.2f}  {}\n", title, result.value, result.signature);
    return;
  }
  nlohmann::json report;
  for (const auto& [key, title, result] : scores) {
    report[key] = result.value;
    report["signatures"][key] = result.signature;
  }
  fmt::print("{}\n", report.dump());
}

}  // namespace

void add_score(CLI::App& app) {
  const auto options = std::make_shared<ScoreOptions>();
  std::vector<std::string> tokenizers;
  tokenizers.reserve(kTokenizerNames.size());
  for (const auto& entry : kTokenizerNames) tokenizers.emplace_back(entry.first);

  CLI::App* command =
      app.add_subcommand("score", "Score the translations on standard input: BLEU, chrF, chrF++ and TER");
  command->add_option("REFERENCE", options->reference, "One reference sentence a line, gzipped or not")->required();
  command->add_flag("--json", options->json, "Print one JSON object");
  command->add_option("--language", options->language, "The text's language, which chooses BLEU's tokeniser")
      ->type_name("CODE");
  command->add_option("--tokenize", options->tokenizer, "BLEU's tokeniser (default: by language, or else 13a)")
      ->check(CLI::IsMember(tokenizers));
  command->callback([options] { score(*options); });
}

}  // namespace gourmet::commands
