#pragma once

#include <optional>

#include "data/caching_encoder.h"
#include "data/formats/line_reader.h"
#include "data/inputs.h"
#include "data/training_filter.h"

namespace gourmet {

/// The longest dev or test sentence, in pieces, and the highest limit for training sentences.
inline constexpr int kLongestSentence = 1024;

struct EncodedPair {
  PairReport report;
  PerSplit<std::string> checksums;
  std::vector<std::string> warnings;
};

/// Streams text into HDF5 files. Several threads may each encode a pair, and idle ones join in.
class PairEncoder {
 public:
  PairEncoder(Vocabulary vocabulary, const Screening& screening);

  /// Sets `training_counts` to how often each side of the training text has each piece.
  EncodedPair encode(const PairInput& input, const fs::path& file, const ReadObserver& observer,
                     std::array<PieceCounts, 2>& training_counts);

 private:
  /// Calls `visit(cause, sentences, tokens)` for each pair in turn, with no cause for one that passes.
  template <class Visitor>
  void sift(const PairInput& input, Split split, PairReader& reader, const Visitor& visit);
  /// For each training pair that passes. Empty if none is to be dropped.
  std::vector<bool> find_misaligned(const PairInput& input);
  CachingEncoder& thread_encoder(const Vocabulary& vocabulary);

  Vocabulary vocabulary_;
  const Screening& screening_;
  /// [threads, 2]: an imported model may cut its target languages in another way.
  std::vector<std::array<std::optional<CachingEncoder>, 2>> encoders_;
};

}  // namespace gourmet
