#pragma once

#include "coordinator/messages.pb.h"
#include "data/corpus.h"

/// Millions of sentence pairs a second pass through the coordinator, so they are no messages: they travel as they lie
/// in memory.
namespace gourmet {

/// What a real pair is turned into.
enum class Synthesis : uint16_t {
  none,
  /// Its source is replaced by its target with noise.
  source_from_noise,
  /// Its source is sampled by the weights of the moment, which no pool has.
  source_by_student,
  /// Its source is replaced by a translation of its source, or of its target.
  source_from_source,
  source_from_target,
  /// Its target becomes the source, and a translation of its source the target.
  target_from_source,
};

/// A sentence pair that a step trains on.
struct ExampleRecord {
  /// Into the corpus's training texts.
  uint16_t direction = 0;
  /// Into the tasks of all stages.
  uint16_t task : 13 = 0;
  Synthesis synthesis : 3 = Synthesis::none;
  uint32_t sentence = 0;
  /// Its place in the step, which keys its dropout.
  uint32_t index = 0;
  /// Of the synthetic sentence, or the target that an encoder reads text for. The length is 0 unless the pool has made
  /// it.
  uint16_t language = 0;
  uint16_t synthetic_length = 0;

  /// Whether a teacher makes one of its sides.
  bool is_synthetic() const { return synthesis >= Synthesis::source_from_source; }
  bool is_turned() const { return synthesis == Synthesis::target_from_source; }
  bool awaits_synthesis() const { return is_synthetic() && synthetic_length == 0; }
  /// Whether its rank has yet to search for it.
  bool needs_decoding() const { return awaits_synthesis() || synthesis == Synthesis::source_by_student; }
  bool operator==(const ExampleRecord&) const = default;
};
static_assert(sizeof(ExampleRecord) == 16);

/// Throws a UserError if the corpus or the run has more than a record can name.
void require_records_fit(const Corpus& corpus, size_t tasks);

/// On the coordinator.
struct PlannedExample : ExampleRecord {
  /// Of the real pair.
  uint16_t source_length = 0;
  uint16_t target_length = 0;
  /// Where the pool's answer starts among the step's bytes.
  uint32_t synthetic_offset = 0;
};

/// On a rank or a pool worker.
struct DealtExample : ExampleRecord {
  Tokens synthetic;
};

/// How wide a token is as it travels.
inline int token_bytes(const Vocabulary& vocabulary) { return vocabulary.pieces() <= 1 << 16 ? 2 : 4; }

inline void append(const ExampleRecord& record, std::string& records) {
  records.append(reinterpret_cast<const char*>(&record), sizeof record);
}
inline int64_t count_of(const Examples& examples) {
  return std::ssize(examples.records()) / int64_t{sizeof(ExampleRecord)};
}

/// Throws unless the examples are whole, and name what the corpus has.
std::vector<DealtExample> unpack(const Examples& examples, const Corpus& corpus);

/// Takes a sentence off the front of tokens as they travel.
Tokens take_tokens(std::string_view& bytes, size_t length, const Vocabulary& vocabulary);

void append(std::span<const Token> tokens, const Vocabulary& vocabulary, Answers& answers);

/// Whether the lengths add up, and the corpus could have each sentence.
bool well_formed(const Answers& answers, const Corpus& corpus);

}  // namespace gourmet
