#include "data/prepare.h"

#include <algorithm>
#include <mutex>
#include <set>

#include "common/json_file.h"
#include "common/log.h"
#include "data/corpus.h"
#include "data/corpus_draft.h"
#include "data/manifest.h"
#include "data/pair_encoding.h"
#include "data/parallel.h"
#include "data/store.h"
#include "data/vocabulary_training.h"

namespace gourmet {
namespace {

constexpr int64_t kSampledSentences = 2'000'000;

void check_options(const PrepareOptions& options) {
  if (options.out.empty()) throw UserError("--out is empty; name a folder for the corpus");
  if (options.vocab_size != 0 && !options.vocab.empty()) {
    throw UserError("--vocab brings its own size; leave out --vocab-size");
  }
  if (options.vocab_size != 0 && (options.vocab_size < kFewestPieces || options.vocab_size > kMostPieces)) {
    throw UserError("--vocab-size is {}; choose from {} to {}", options.vocab_size, kFewestPieces, kMostPieces);
  }
  if (options.max_length < 1 || options.max_length > kLongestSentence) {
    throw UserError("--max-length is {}; choose from 1 to {}", options.max_length, kLongestSentence);
  }
  if (!(options.temperature > 0)) throw UserError("--temperature is {}; it must be above 0", options.temperature);
  if (options.threads < 0) throw UserError("--threads is {}; give a count, or 0 for all cores", options.threads);
}

Vocabulary read_vocabulary(const fs::path& path) {
  if (fs::is_directory(path)) return Corpus(path).vocabulary();
  std::string model = read_file(path);
  try {
    return Vocabulary::from_sentencepiece(std::move(model));
  } catch (const UserError& error) {
    throw UserError("--vocab {}: {}", path, error.what());
  }
}

Vocabulary learn_vocabulary(const std::vector<PairInput>& inputs, const PrepareOptions& options) {
  const WordSample sample = sample_words(inputs, options.temperature, kSampledSentences);
  if (sample.words.empty()) {
    throw UserError("the training files hold no usable sentence pair; each line needs one sentence, on both sides");
  }
  const int size = options.vocab_size != 0 ? options.vocab_size : default_vocabulary_size(sample.training_pairs);
  log::info("learning {} pieces from {} different words", size, sample.words.size());
  Vocabulary vocabulary = train_vocabulary(sample.words, size);
  if (vocabulary.pieces() < size) log::info("the text is small, and gives only {} pieces", vocabulary.pieces());
  return vocabulary;
}

/// Throws unless each language of the inputs is `known` or has a pair that `is_trained`.
void require_training_text(const std::vector<PairInput>& inputs, const std::vector<std::string>& known,
                           const std::function<bool(size_t)>& is_trained, std::string_view cure) {
  std::set<std::string> trained(known.begin(), known.end());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (is_trained(i)) trained.insert(inputs[i].languages.begin(), inputs[i].languages.end());
  }
  for (const PairInput& input : inputs) {
    for (const std::string& language : input.languages) {
      if (trained.contains(language)) continue;
      throw UserError("'{}', of the pair {}-{}, has no training text, so no model could learn it; {}", language,
                      input.languages[0], input.languages[1], cure);
    }
  }
}

stored::CorpusPair describe_pair(const EncodedPair& encoded, const fs::path& file) {
  stored::CorpusPair pair;
  for (const std::string& language : encoded.report.languages) pair.add_languages(language);
  *pair.mutable_file() = seal_file(file);
  for (const Split split : kSplits) {
    const SplitReport& report = encoded.report.splits[split];
    if (report.kept == 0) continue;
    stored::CorpusSplit& entry = *pair.add_splits();
    entry.set_name(split_name(split));
    entry.set_size(report.kept);
    entry.set_tokens(report.tokens[0] + report.tokens[1]);
    entry.set_checksum(encoded.checksums[split]);
  }
  return pair;
}

struct EncodedCorpus {
  std::vector<EncodedPair> pairs;
  std::vector<stored::CorpusPair> entries;
  std::map<std::string, PieceCounts> training_counts;
};

EncodedCorpus encode_pairs(const std::vector<PairInput>& inputs, const Vocabulary& vocabulary, int max_length,
                           const fs::path& folder) {
  EncodedCorpus corpus{std::vector<EncodedPair>(inputs.size()), std::vector<stored::CorpusPair>(inputs.size())};
  PairEncoder encoder(vocabulary, max_length);
  std::mutex mutex;
  read_pairs_in_parallel("encoding", inputs, {kSplits.begin(), kSplits.end()}, [&](size_t i, const auto& observer) {
    const auto& languages = inputs[i].languages;
    // A dot, because codes may have hyphens.
    const fs::path file = folder / fmt::format("{}.{}{}", languages[0], languages[1], kPairFileEnding);
    std::array<PieceCounts, 2> counts;
    corpus.pairs[i] = encoder.encode(inputs[i], file, observer, counts);
    corpus.entries[i] = describe_pair(corpus.pairs[i], file);
    const std::scoped_lock lock(mutex);
    for (const int side : {0, 1}) {
      PieceCounts& total = corpus.training_counts.try_emplace(languages[side], vocabulary.pieces()).first->second;
      std::ranges::transform(total, counts[side], total.begin(), std::plus());
    }
  });
  return corpus;
}

std::string fingerprint(const stored::CorpusManifest& manifest) {
  std::string parts = manifest.vocabulary().checksum();
  for (const stored::CorpusPair& pair : manifest.pairs()) {
    for (const stored::CorpusSplit& split : pair.splits()) {
      if (split.name() != split_name(Split::train)) continue;
      parts += fmt::format(" {} {} {}", pair.languages(0), pair.languages(1), split.checksum());
    }
  }
  return checksum(parts);
}

void write_vocabulary_and_manifest(const fs::path& folder, const Vocabulary& vocabulary, int max_length,
                                   const std::vector<stored::CorpusPair>& pairs) {
  const auto write = [&](std::string_view name, const std::string& content) {
    write_file_atomically(folder / name, content);
    return seal_file(folder / name);
  };
  stored::CorpusManifest manifest;
  manifest.set_format_version(kCorpusFormatVersion);
  manifest.set_max_length(max_length);
  manifest.set_block_size(store::kBlockSize);
  *manifest.mutable_vocabulary() = write(kVocabularyFile, vocabulary.serialize());
  *manifest.mutable_sentencepiece_model() = write(kSentencePieceFile, vocabulary.sentencepiece_model());
  manifest.mutable_pairs()->Assign(pairs.begin(), pairs.end());
  manifest.set_fingerprint(fingerprint(manifest));
  write_file_atomically(folder / kManifestFile, to_json(manifest));
}

PrepareReport build_corpus(const PrepareOptions& options) {
  const std::vector<PairInput> inputs = find_inputs(options.inputs);
  const auto given = options.vocab.empty() ? std::nullopt : std::optional(read_vocabulary(options.vocab));
  const std::vector<std::string> known = given ? given->languages() : std::vector<std::string>{};
  require_training_text(
      inputs, known, [&](size_t i) { return !inputs[i].files[Split::train].empty(); },
      "add training files for it, or leave its dev and test files out");

  CorpusDraft draft(options.out, options.overwrite);
  const Vocabulary pieces = given ? *given : learn_vocabulary(inputs, options);
  const EncodedCorpus corpus = encode_pairs(inputs, pieces, options.max_length, draft.folder());
  require_training_text(
      inputs, known, [&](size_t i) { return corpus.pairs[i].report.splits[Split::train].kept > 0; },
      "every training pair was empty or too long: check the files, or raise --max-length");
  const Vocabulary vocabulary = pieces.with_languages(corpus.training_counts);
  write_vocabulary_and_manifest(draft.folder(), vocabulary, options.max_length, corpus.entries);
  draft.publish();

  PrepareReport report{.pieces = vocabulary.pieces(), .languages = static_cast<int>(vocabulary.languages().size())};
  // A file that is in several pairs warns once.
  std::set<std::string> warnings;
  for (const EncodedPair& pair : corpus.pairs) {
    report.pairs.push_back(pair.report);
    warnings.insert(pair.warnings.begin(), pair.warnings.end());
  }
  for (const std::string& warning : warnings) log::warn("{}", warning);
  return report;
}

}  // namespace

PrepareReport prepare(const PrepareOptions& options) {
  check_options(options);
  PrepareReport report;
  with_threads(options.threads, [&] { report = build_corpus(options); });
  return report;
}

}  // namespace gourmet
