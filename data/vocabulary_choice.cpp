#include "data/vocabulary_choice.h"

#include "common/log.h"
#include "data/corpus.h"
#include "data/manifest.h"
#include "data/vocabulary_training.h"

namespace gourmet {
namespace {

constexpr int64_t kSampledSentences = 2'000'000;

const fs::path& vocabulary_origin(const PrepareOptions& options) { return options.add ? options.out : options.vocab; }

Vocabulary learn_vocabulary(const WordSample& sample, int size) {
  if (sample.words.empty()) {
    throw UserError("the training files hold no usable sentence pair; each line needs one sentence, on both sides");
  }
  if (size == 0) size = default_vocabulary_size(sample.training_pairs);
  log::info("learning {} pieces from {} different words", size, sample.words.size());
  Vocabulary vocabulary = train_vocabulary(sample.words, size);
  if (vocabulary.pieces() < size) log::info("the text is small, and gives only {} pieces", vocabulary.pieces());
  return vocabulary;
}

/// In the old languages: among the inputs, and in the corpus that the vocabulary comes from, if it does.
Neighbours old_neighbours(const Vocabulary& vocabulary, const WordSample& sample, const fs::path& origin) {
  Neighbours neighbours(vocabulary);
  for (const WordCount& entry : sample.words) neighbours.add(vocabulary.encode(entry.word));
  if (!fs::exists(origin / kManifestFile)) return neighbours;
  const Corpus corpus(origin);
  for (const Direction& text : corpus.training_texts()) {
    const int64_t count = std::min(text.size(), 5 * kSampledSentences / std::ssize(corpus.training_texts()));
    for (int64_t i = 0; i < count; ++i) neighbours.add(text.target_tokens(i));
  }
  return neighbours;
}

Vocabulary grown(const Vocabulary& given, const WordSample& of_new, const WordSample& of_old,
                 const PrepareOptions& options) {
  if (of_new.words.empty())
    throw UserError(
        "the inputs have training text in no language that is new to the vocabulary; leave out --new-pieces");
  Vocabulary vocabulary = grow_vocabulary(given, of_new.words, options.new_pieces,
                                          old_neighbours(given, of_old, vocabulary_origin(options)));
  log::info("learnt {} new pieces", vocabulary.pieces() - given.pieces());
  return vocabulary;
}

}  // namespace

std::optional<Vocabulary> given_vocabulary(const PrepareOptions& options) {
  const fs::path& path = vocabulary_origin(options);
  if (path.empty()) return std::nullopt;
  if (fs::exists(path / kVocabularyFile) && !fs::exists(path / kManifestFile)) {
    return Vocabulary::parse(read_file(path / kVocabularyFile));
  }
  if (fs::is_directory(path)) return Corpus(path).vocabulary();
  std::string model = read_file(path);
  try {
    return Vocabulary::from_sentencepiece(std::move(model));
  } catch (const UserError& error) {
    throw UserError("--vocab {}: {}", path, error.what());
  }
}

Vocabulary choose_vocabulary(const std::optional<Vocabulary>& given, const std::vector<PairInput>& inputs,
                             const std::vector<std::string>& checksums, const Survey& survey,
                             const PrepareOptions& options, const Workspace& workspace, const Ranks& ranks) {
  if (given && options.new_pieces == 0) return *given;
  std::string recipe = fmt::format("{} {} {} {} {}", options.vocab_size, options.new_pieces, options.temperature,
                                   options.hold_out, given ? given->serialize() : "");
  for (const std::string& sum : checksums) recipe += sum;
  const fs::path file = workspace.done() / fmt::format("vocabulary-{}", checksum(recipe));
  std::string bytes;
  ranks.together([&] {
    if (!ranks.leads() || !fs::exists(file)) return;
    log::info("an earlier attempt has learnt the vocabulary");
    bytes = read_file(file);
  });
  if (bytes = ranks.broadcast(bytes); !bytes.empty()) return Vocabulary::parse(bytes);

  const auto sample = [&](bool old) {
    return sample_words(inputs, survey, options.temperature, kSampledSentences, ranks,
                        [&](const std::string& code) { return old == (given && given->find_language(code)); });
  };
  const WordSample of_new = sample(false);
  const WordSample of_old = sample(true);
  ranks.together([&] {
    if (!ranks.leads()) return;
    bytes = (given ? grown(*given, of_new, of_old, options) : learn_vocabulary(of_new, options.vocab_size)).serialize();
    write_file_atomically(file, bytes);
  });
  return Vocabulary::parse(ranks.broadcast(bytes));
}

}  // namespace gourmet
