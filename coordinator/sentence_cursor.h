#pragma once

#include "common/random.h"
#include "data/corpus.h"

namespace gourmet {

/// Sentence pairs that lie together on disk and are drawn at about the same time: some 100 kB.
inline constexpr int64_t kChunkSentences = 1024;

/// How many sentences of each direction are shuffled together. All directions' windows hold a few million.
int64_t shuffle_window(int64_t directions);

/// Elements from `first` on of a keyed permutation of [0, size): `most` of them, or up to the end of a window. It suits
/// a file system: chunks come in random order, and the sentences of each window are shuffled. So a cold read serves a
/// chunk, and not one sentence. Up to two windows are shuffled whole.
std::vector<uint64_t> shuffled(RandomKey key, int64_t first, int64_t most, int64_t size, int64_t window);

/// Reads a direction for ever, in a new order on each pass. Its whole state is the number drawn.
class SentenceCursor {
 public:
  struct Drawn {
    uint32_t sentence;
    uint16_t source_length;
    uint16_t target_length;
  };

  SentenceCursor(Direction direction, RandomKey key, int64_t window, int64_t drawn)
      : direction_(direction), key_(key), window_(window), drawn_(drawn) {}

  Drawn next() {
    if (used_ == ahead_.size()) look_ahead();
    ++drawn_;
    return ahead_[used_++];
  }
  int64_t drawn() const { return drawn_; }

 private:
  void look_ahead();

  Direction direction_;
  RandomKey key_;
  int64_t window_;
  int64_t drawn_;
  /// Looked up together, so that their cache misses overlap.
  std::vector<Drawn> ahead_;
  size_t used_ = 0;
};

}  // namespace gourmet
