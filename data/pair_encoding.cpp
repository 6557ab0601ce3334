#include "data/pair_encoding.h"

#include <algorithm>

#include "data/cleaning.h"
#include "data/parallel.h"
#include "data/store.h"

namespace gourmet {
namespace {

/// Sentence pairs on their way through the threads. Sentences lie side after side.
class TextBatch {
 public:
  explicit TextBatch(PairReader& reader) {
    constexpr size_t kBatchBytes = 1 << 16;
    for (std::optional<LinePair> lines; text_.size() < kBatchBytes && (lines = reader.next());) {
      for (const std::string_view line : *lines) text_ends_.push_back(text_.append(line).size());
    }
  }

  void clean_and_encode(const std::array<CachingEncoder*, 2>& encoders) {
    std::string all_clean;
    all_clean.reserve(text_.size());
    std::string clean;
    for (size_t i = 1, begin = 0; i < text_ends_.size(); ++i) {
      clean_text(std::string_view(text_).substr(begin, text_ends_[i] - begin), clean);
      begin = std::exchange(text_ends_[i], all_clean.append(clean).size());
      encoders[(i - 1) % 2]->encode(clean, tokens_);
      token_ends_.push_back(tokens_.size());
    }
    text_ = std::move(all_clean);
  }

  size_t pairs() const { return text_ends_.size() / 2; }
  LinePair sentences(size_t pair) const { return {sentence(2 * pair), sentence(2 * pair + 1)}; }
  std::array<std::span<const Token>, 2> tokens(size_t pair) const { return {pieces(2 * pair), pieces(2 * pair + 1)}; }

  std::vector<TrainingFilter::Verdict> verdicts;

 private:
  std::string_view sentence(size_t i) const {
    return std::string_view(text_).substr(text_ends_[i], text_ends_[i + 1] - text_ends_[i]);
  }
  std::span<const Token> pieces(size_t i) const {
    return std::span(tokens_).subspan(token_ends_[i], token_ends_[i + 1] - token_ends_[i]);
  }

  std::string text_;
  std::vector<size_t> text_ends_{0};
  Tokens tokens_;
  std::vector<size_t> token_ends_{0};
};

/// The verdicts on one reading of one split of a pair.
class Sieve {
 public:
  Sieve(const PairInput& input, Split split, const Screening& screening)
      : sides_(input.sides()), max_length_(split == Split::train ? screening.max_length : kLongestSentence) {
    if (split == Split::train) filter_.emplace(input, screening);
  }

  /// For any thread.
  void judge(TextBatch& batch) const {
    for (size_t i = 0; i < batch.pairs(); ++i) {
      const auto tokens = batch.tokens(i);
      TrainingFilter::Verdict& verdict = batch.verdicts.emplace_back();
      if (std::max(tokens[0].size(), tokens[1].size()) > max_length_) {
        verdict.cause = Cause::too_long;
      } else if (tokens[0].empty() || tokens[sides_ - 1].empty()) {
        // An imported vocabulary removes some characters.
        verdict.cause = Cause::empty;
      } else if (filter_) {
        verdict = filter_->judge(batch.sentences(i), tokens);
      }
    }
  }

  /// For one thread, in the order of the text.
  void mark_duplicates(TextBatch& batch) {
    for (TrainingFilter::Verdict& verdict : batch.verdicts) {
      if (!verdict.cause && filter_ && filter_->is_duplicate(verdict)) verdict.cause = Cause::duplicate;
    }
  }

 private:
  int sides_;
  size_t max_length_;
  std::optional<TrainingFilter> filter_;
};

}  // namespace

PairEncoder::PairEncoder(Vocabulary vocabulary, const Screening& screening)
    : vocabulary_(std::move(vocabulary)), screening_(screening), encoders_(thread_count()) {}

CachingEncoder& PairEncoder::thread_encoder(const Vocabulary& vocabulary) {
  std::optional<CachingEncoder>& encoder = encoders_[thread_index()][vocabulary.cuts_as_target()];
  return encoder ? *encoder : encoder.emplace(vocabulary);
}

template <class Visitor>
void PairEncoder::sift(const PairInput& input, Split split, PairReader& reader, const Visitor& visit) {
  const std::array vocabularies{vocabulary_.for_text_in(input.languages[0]),
                                vocabulary_.for_text_in(input.languages[1])};
  Sieve sieve(input, split, screening_);
  run_in_order([&]() -> std::optional<BatchSteps> {
    const auto batch = std::make_shared<TextBatch>(reader);
    if (batch->pairs() == 0) return std::nullopt;
    const auto transform = [&, batch] {
      batch->clean_and_encode({&thread_encoder(vocabularies[0]), &thread_encoder(vocabularies[1])});
      sieve.judge(*batch);
    };
    const auto finish = [&, batch] {
      sieve.mark_duplicates(*batch);
      for (size_t i = 0; i < batch->pairs(); ++i)
        visit(batch->verdicts[i].cause, batch->sentences(i), batch->tokens(i));
    };
    return BatchSteps{transform, finish};
  });
}

std::vector<bool> PairEncoder::find_misaligned(const PairInput& input) {
  if (screening_.misaligned.share == 0 || input.sides() == 1) return {};
  AlignmentFilter filter(screening_.misaligned, screening_.survey.of(input).training_pairs());
  PairReader reader(input, Split::train);
  sift(input, Split::train, reader, [&](std::optional<Cause> cause, const LinePair&, const auto& tokens) {
    if (!cause) filter.add(tokens);
  });
  return filter.finish();
}

EncodedPair PairEncoder::encode(const PairInput& input, const fs::path& file, const ReadObserver& observer,
                                std::array<PieceCounts, 2>& training_counts) {
  EncodedPair encoded{.report = {.languages = input.languages}};
  training_counts.fill(PieceCounts(vocabulary_.pieces()));
  store::create(file);
  for (const Split split : kSplits) {
    const std::vector<bool> misaligned = split == Split::train ? find_misaligned(input) : std::vector<bool>();
    size_t passed = 0;
    PairReader reader(input, split, observer);
    store::SplitWriter writer(file, split, vocabulary_.pieces());
    SplitReport& report = encoded.report.splits[split];
    sift(input, split, reader, [&](std::optional<Cause> cause, const LinePair& sentences, const auto& tokens) {
      if (!cause && passed < misaligned.size()) {
        if (misaligned[passed]) cause = Cause::misaligned;
        ++passed;
      }
      if (cause) return report.dropped.add(*cause, sentences);
      writer.add(std::span(tokens).first(input.sides()));
      ++report.kept;
      for (const int side : {0, 1}) {
        report.tokens[side] += std::ssize(tokens[side]);
        if (split != Split::train) continue;
        for (const Token token : tokens[side]) ++training_counts[side][token];
      }
    });
    encoded.checksums[split] = writer.finish();
    report.dropped += reader.dropped();
    encoded.warnings.insert(encoded.warnings.end(), reader.warnings().begin(), reader.warnings().end());
  }
  return encoded;
}

}  // namespace gourmet
