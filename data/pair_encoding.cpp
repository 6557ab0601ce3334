#include "data/pair_encoding.h"

#include <algorithm>

#include "data/pair_reader.h"
#include "data/parallel.h"
#include "data/store.h"

namespace gourmet {
namespace {

constexpr size_t kBatchBytes = 1 << 16;

using SentencePair = std::array<std::span<const Token>, 2>;

/// Sentences, the two sides of each pair in turn.
struct Batch {
  std::string text;
  std::vector<size_t> text_offsets{0};
  Tokens tokens;
  std::vector<size_t> token_offsets{0};

  void read(PairReader& reader) {
    while (text.size() < kBatchBytes) {
      const auto lines = reader.next();
      if (!lines) break;
      for (const std::string_view line : *lines) text_offsets.push_back(text.append(line).size());
    }
  }

  void encode(CachingEncoder& encoder) {
    for (size_t i = 0; i + 1 < text_offsets.size(); ++i) {
      encoder.encode(std::string_view(text).substr(text_offsets[i], text_offsets[i + 1] - text_offsets[i]), tokens);
      token_offsets.push_back(tokens.size());
    }
  }

  size_t pairs() const { return text_offsets.size() / 2; }
  std::span<const Token> sentence(size_t i) const {
    return std::span(tokens).subspan(token_offsets[i], token_offsets[i + 1] - token_offsets[i]);
  }
};

/// Calls `take` with every pair of the reader, in order. `encoder` gives the calling thread's encoder.
void encode_in_order(PairReader& reader, const std::function<CachingEncoder&()>& encoder,
                     const std::function<void(const SentencePair&)>& take) {
  run_in_order([&]() -> std::optional<BatchSteps> {
    const auto batch = std::make_shared<Batch>();
    batch->read(reader);
    if (batch->pairs() == 0) return std::nullopt;
    const auto hand_over = [batch, &take] {
      for (size_t i = 0; i < batch->pairs(); ++i) take({batch->sentence(2 * i), batch->sentence(2 * i + 1)});
    };
    return BatchSteps{.transform = [batch, &encoder] { batch->encode(encoder()); }, .finish = hand_over};
  });
}

}  // namespace

PairEncoder::PairEncoder(Vocabulary vocabulary, int max_training_length)
    : vocabulary_(std::move(vocabulary)), max_training_length_(max_training_length), encoders_(thread_count()) {}

CachingEncoder& PairEncoder::thread_encoder() {
  std::optional<CachingEncoder>& encoder = encoders_[thread_index()];
  return encoder ? *encoder : encoder.emplace(vocabulary_);
}

EncodedPair PairEncoder::encode(const PairInput& input, const fs::path& file, const ReadObserver& observer,
                                std::array<PieceCounts, 2>& training_counts) {
  EncodedPair encoded{.report = {.languages = input.languages}};
  training_counts.fill(PieceCounts(vocabulary_.pieces()));
  store::create(file);
  for (const Split split : kSplits) {
    const size_t max_length = split == Split::train ? max_training_length_ : kLongestSentence;
    SplitReport& report = encoded.report.splits[split];
    PairReader reader(input.files[split], observer);
    store::SplitWriter writer(file, split, vocabulary_.pieces());
    const auto keep_or_drop = [&](const SentencePair& pair) {
      if (std::max(pair[0].size(), pair[1].size()) > max_length) {
        ++report.dropped.too_long;
        return;
      }
      writer.add(pair[0], pair[1]);
      ++report.kept;
      for (const int side : {0, 1}) {
        report.tokens[side] += std::ssize(pair[side]);
        if (split != Split::train) continue;
        for (const Token token : pair[side]) ++training_counts[side][token];
      }
    };
    encode_in_order(reader, [this]() -> CachingEncoder& { return thread_encoder(); }, keep_or_drop);
    encoded.checksums[split] = writer.finish();
    report.dropped += reader.dropped();
    encoded.warnings.insert(encoded.warnings.end(), reader.warnings().begin(), reader.warnings().end());
  }
  return encoded;
}

}  // namespace gourmet
