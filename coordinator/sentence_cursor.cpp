#include "coordinator/sentence_cursor.h"

#include <algorithm>
#include <numeric>

namespace gourmet {

// A power of four, which `permute` does in one go.
int64_t shuffle_window(int64_t directions) {
  constexpr int64_t kAllWindows = 1 << 22;
  int64_t window = 16 * kChunkSentences;
  while (4 * window * directions <= kAllWindows) window *= 4;
  return window;
}

std::vector<uint64_t> shuffled(RandomKey key, int64_t first, int64_t most, int64_t size, int64_t window) {
  if (size <= 2 * window) window = size;
  const int64_t start = first - first % window;
  const int64_t length = std::min(window, size - start);
  std::vector<uint64_t> places(std::min(most, start + length - first));
  std::iota(places.begin(), places.end(), first - start);
  (window == size ? key : key.with(size + start)).permute(places, length);
  if (window == size) return places;

  // A last, short chunk stays last.
  const int64_t whole_chunks = size / kChunkSentences;
  std::vector<uint64_t> chunks(length / kChunkSentences);
  std::iota(chunks.begin(), chunks.end(), start / kChunkSentences);
  key.permute(chunks, whole_chunks);
  chunks.push_back(whole_chunks);
  for (uint64_t& place : places) place = chunks[place / kChunkSentences] * kChunkSentences + place % kChunkSentences;
  return places;
}

void SentenceCursor::look_ahead() {
  constexpr int64_t kMostAhead = 256;
  const int64_t size = direction_.size();
  // Little at first, so that a start reads little.
  const int64_t count = std::clamp(2 * std::ssize(ahead_), int64_t{8}, kMostAhead);
  const std::vector<uint64_t> sentences = shuffled(key_.with(drawn_ / size), drawn_ % size, count, size, window_);
  for (const uint64_t sentence : sentences) direction_.prefetch_lengths(sentence);
  ahead_.clear();
  for (const uint64_t sentence : sentences) {
    ahead_.push_back({static_cast<uint32_t>(sentence), static_cast<uint16_t>(direction_.source_length(sentence)),
                      static_cast<uint16_t>(direction_.target_length(sentence))});
  }
  used_ = 0;
}

}  // namespace gourmet
