#include "data/prepare.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "common/log.h"
#include "data/corpus.h"
#include "data/manifest.h"
#include "data/pair_encoding.h"
#include "data/pair_jobs.h"
#include "data/parallel.h"
#include "data/script_choice.h"
#include "data/vocabulary_choice.h"
#include "data/vocabulary_training.h"

namespace gourmet {
namespace {

constexpr int kMostHeldOut = 100'000;

void check_options(const PrepareOptions& options) {
  if (options.out.empty()) throw UserError("--out is empty; name a folder for the corpus");
  if (options.vocab_size != 0 && !options.vocab.empty()) {
    throw UserError("--vocab brings its own size; leave out --vocab-size");
  }
  if (options.vocab_size != 0 && (options.vocab_size < kFewestPieces || options.vocab_size > kMostPieces)) {
    throw UserError("--vocab-size is {}; choose from {} to {}", options.vocab_size, kFewestPieces, kMostPieces);
  }
  if (options.new_pieces < 0 || options.new_pieces > kMostPieces)
    throw UserError("--new-pieces is {}; choose from 0 to {}", options.new_pieces, kMostPieces);
  if (options.new_pieces > 0 && !options.add && options.vocab.empty())
    throw UserError("--new-pieces grows a vocabulary that exists; give --add or --vocab, or use --vocab-size");
  if (!(options.misaligned.share >= 0 && options.misaligned.share < 1))
    throw UserError("--drop-misaligned is {}; give a share below 1, such as 0.1", options.misaligned.share);
  if (options.max_length < 1 || options.max_length > kLongestSentence) {
    throw UserError("--max-length is {}; choose from 1 to {}", options.max_length, kLongestSentence);
  }
  if (!(options.temperature > 0)) throw UserError("--temperature is {}; it must be above 0", options.temperature);
  if (options.hold_out < 0 || options.hold_out > kMostHeldOut) {
    throw UserError("--hold-out is {}; choose from 0 to {}", options.hold_out, kMostHeldOut);
  }
  if (options.hold_out > 0 && options.keep.contains(Cause::overlap)) {
    throw UserError("--hold-out takes its sentences out of the training text; leave `overlap` out of --keep");
  }
  if (options.inputs.paths.empty() && options.inputs.monolingual.empty())
    throw UserError("there is no input; name files or folders");
  options.inputs.check();
  if (options.threads < 0) throw UserError("--threads is {}; give a count, or 0 for all cores", options.threads);
}

/// Throws unless each language of the inputs is `trained`.
void require_training_text(const std::vector<PairInput>& inputs, const std::set<std::string>& trained,
                           std::string_view cure) {
  for (const PairInput& input : inputs) {
    for (const std::string& language : input.languages) {
      if (language.empty() || trained.contains(language)) continue;
      throw UserError("'{}', of the pair {}-{}, has no training text, so no model could learn it; {}", language,
                      input.languages[0], input.languages[1], cure);
    }
  }
}

class Preparation {
 public:
  Preparation(const PrepareOptions& options, const Ranks& ranks)
      : options_(options), ranks_(ranks), workspace_(options.out), max_length_(options.max_length) {}

  PrepareReport run() {
    ranks_.together([&] {
      if (!ranks_.leads()) return;
      draft_.emplace(workspace_, options_.overwrite || options_.add);
      Inputs found = find_inputs(options_.inputs, workspace_.text());
      for (const std::string& warning : found.warnings) log::warn("{}", warning);
      inputs_ = std::move(found.pairs);
    });
    ranks_.together([&] { look_around(); });
    const std::vector<std::string> checksums = text_checksums(inputs_, ranks_);
    Survey survey(inputs_, options_.hold_out, workspace_.text() / "held-out", ranks_);
    ranks_.together([&] { add_kept_pairs_held_out(survey); });
    vocabulary_ = choose_vocabulary(vocabulary_, inputs_, checksums, survey, options_, workspace_, ranks_);
    const LanguageScreen languages(inputs_, survey, *vocabulary_);
    const auto pairs =
        encode_pairs(inputs_, checksums, *vocabulary_,
                     {survey, languages, max_length_, options_.keep, options_.misaligned}, workspace_, ranks_);
    PrepareReport report;
    ranks_.together([&] {
      if (ranks_.leads()) report = publish(pairs);
    });
    return report;
  }

 private:
  void look_around() {
    if (!fs::exists(workspace_.corpus())) {
      throw UserError("this host does not see {}; put --out on a file system that all ranks share", workspace_.root());
    }
    if (!ranks_.leads()) inputs_ = find_inputs(options_.inputs, workspace_.text(), /*may_write=*/false).pairs;
    if (options_.add) take_over_corpus();
    vocabulary_ = given_vocabulary(options_);
    transliterations_ = assign_transliterations(inputs_, options_, vocabulary_);
    std::set<std::string> trained = known_languages();
    for (const PairInput& input : inputs_) {
      if (!input.files[Split::train].empty()) trained.insert(input.languages.begin(), input.languages.end());
    }
    require_training_text(inputs_, trained, "add training files for it, or leave its dev and test files out");
  }

  void take_over_corpus() {
    const stored::CorpusManifest manifest = read_manifest(options_.out);
    max_length_ = manifest.max_length();
    for (const stored::CorpusPair& pair : manifest.pairs()) {
      const std::array languages = languages_of(pair);
      if (pair.synthetic() || !std::ranges::contains(inputs_, languages, &PairInput::languages)) {
        kept_.push_back(pair);
      } else if (!options_.overwrite) {
        throw UserError(
            "{} already has the pair {}; give only the files of new pairs, or add --overwrite to replace all its "
            "splits by those given",
            options_.out, fmt::join(pair.languages(), "-"));
      }
    }
  }

  /// The pairs that stay in the corpus have dev and test sets too.
  void add_kept_pairs_held_out(Survey& survey) const {
    if (kept_.empty()) return;
    const Corpus corpus(options_.out);
    for (const Split split : {Split::dev, Split::test}) {
      for (const Direction& direction : corpus.directions(split)) {
        const std::string& language = corpus.vocabulary().languages()[direction.target()];
        for (int64_t i = 0; i < direction.size(); ++i) {
          survey.held_out.insert(sentence_key(language, corpus.vocabulary().decode(direction.target_tokens(i))));
        }
      }
    }
  }

  std::set<std::string> known_languages() const {
    if (!vocabulary_) return {};
    return {vocabulary_->languages().begin(), vocabulary_->languages().end()};
  }

  PrepareReport publish(const std::vector<preparing::FinishedPair>& pairs) {
    PrepareReport report{.pieces = vocabulary_->pieces()};
    std::vector<stored::CorpusPair> entries = kept_;
    std::map<std::string, PieceCounts> counts;
    std::set<std::string> trained = known_languages();
    // A file that is in several pairs warns once.
    std::set<std::string> warnings;
    for (const preparing::FinishedPair& pair : pairs) {
      const PairReport& row = report.pairs.emplace_back(report_of(pair));
      entries.push_back(pair.entry());
      warnings.insert(pair.warnings().begin(), pair.warnings().end());
      for (int side = 0; side < pair.entry().languages_size(); ++side) {
        if (row.splits[Split::train].kept > 0) trained.insert(row.languages[side]);
        PieceCounts& total = counts.try_emplace(row.languages[side], report.pieces).first->second;
        std::ranges::transform(total, pair.sides(side).pieces(), total.begin(), std::plus());
      }
    }
    std::ranges::sort(report.pairs, {}, &PairReport::languages);
    require_training_text(inputs_, trained,
                          "every training pair was empty or too long, or is in a dev or test set: check the files, or "
                          "see --max-length and --keep");

    const Vocabulary vocabulary = vocabulary_->with_languages(counts, transliterations_);
    report.languages = static_cast<int>(vocabulary.languages().size());
    for (const stored::CorpusPair& pair : kept_) draft_->keep(workspace_.destination() / pair.file().name());
    write_manifest(workspace_.corpus(), vocabulary, max_length_, std::move(entries));
    draft_->publish();
    for (const std::string& warning : warnings) log::warn("{}", warning);
    return report;
  }

  const PrepareOptions& options_;
  const Ranks& ranks_;
  Workspace workspace_;
  int max_length_;
  /// On rank 0.
  std::optional<CorpusDraft> draft_;
  std::vector<PairInput> inputs_;
  std::optional<Vocabulary> vocabulary_;
  std::map<std::string, Transliteration> transliterations_;
  /// The pairs of the corpus that is added to.
  std::vector<stored::CorpusPair> kept_;
};

}  // namespace

PrepareReport prepare(const PrepareOptions& options, const Ranks& ranks) {
  ranks.together([&] { check_options(options); });
  PrepareReport report;
  with_threads(options.threads, [&] { report = Preparation(options, ranks).run(); });
  return report;
}

}  // namespace gourmet
