#include "coordinator/examples.h"

#include <cstring>
#include <utility>

#include "common/errors.h"

namespace gourmet {
namespace {

template <class Stored>
bool all_below(std::string_view bytes, int limit) {
  Stored largest = 0;
  for (size_t i = 0; i < bytes.size() / sizeof(Stored); ++i) {
    Stored token;
    std::memcpy(&token, bytes.data() + i * sizeof token, sizeof token);
    largest = std::max(largest, token);
  }
  return std::cmp_less(largest, limit);
}

bool are_pieces(std::string_view bytes, const Vocabulary& vocabulary) {
  return (token_bytes(vocabulary) == 2 ? all_below<uint16_t> : all_below<uint32_t>)(bytes, vocabulary.pieces());
}

}  // namespace

void require_records_fit(const Corpus& corpus, size_t tasks) {
  constexpr size_t kMostTasks = 1 << 13;
  const auto too_large = [](const Direction& direction) { return direction.size() > UINT32_MAX; };
  if (std::max(corpus.vocabulary().languages().size(), corpus.training_texts().size()) > UINT16_MAX ||
      std::ranges::any_of(corpus.training_texts(), too_large)) {
    throw UserError("training takes at most {} directions, and {} sentences a pair; prepare a smaller corpus",
                    UINT16_MAX, UINT32_MAX);
  }
  if (tasks > kMostTasks)
    throw UserError("a run takes at most {} tasks in all its stages; split it in two", kMostTasks);
}

std::vector<DealtExample> unpack(const Examples& examples, const Corpus& corpus) {
  const auto require = [](bool holds) {
    if (!holds) throw std::runtime_error("the coordinator has sent examples that the corpus does not have");
  };
  const std::vector<Direction>& directions = corpus.training_texts();
  const size_t width = token_bytes(corpus.vocabulary());
  std::string_view tokens = examples.tokens();
  require(are_pieces(tokens, corpus.vocabulary()));
  std::vector<DealtExample> dealt;
  dealt.reserve(count_of(examples));
  for (int64_t i = 0; i < count_of(examples); ++i) {
    ExampleRecord record;
    std::memcpy(&record, examples.records().data() + i * sizeof record, sizeof record);
    require(record.direction < directions.size() && record.sentence < directions[record.direction].size() &&
            record.language < corpus.vocabulary().languages().size() &&
            record.synthetic_length * width <= tokens.size());
    dealt.push_back({record, take_tokens(tokens, record.synthetic_length, corpus.vocabulary())});
  }
  return dealt;
}

Tokens take_tokens(std::string_view& bytes, size_t length, const Vocabulary& vocabulary) {
  const size_t width = token_bytes(vocabulary);
  Tokens tokens(length);
  for (Token& token : tokens) {
    std::memcpy(&token, bytes.data(), width);
    bytes.remove_prefix(width);
  }
  return tokens;
}

void append(std::span<const Token> tokens, const Vocabulary& vocabulary, Answers& answers) {
  answers.add_lengths(static_cast<int32_t>(tokens.size()));
  const int width = token_bytes(vocabulary);
  for (const Token& token : tokens) answers.mutable_tokens()->append(reinterpret_cast<const char*>(&token), width);
}

bool well_formed(const Answers& answers, const Corpus& corpus) {
  const int longest = corpus.max_length();
  size_t tokens = 0;
  for (const int32_t length : answers.lengths()) {
    if (length < 1 || length > longest) return false;
    tokens += length;
  }
  return tokens * token_bytes(corpus.vocabulary()) == answers.tokens().size() &&
         are_pieces(answers.tokens(), corpus.vocabulary());
}

}  // namespace gourmet
