#include "data/merge_learning.h"

#include <algorithm>
#include <queue>
#include <unordered_map>
#include <utility>

namespace gourmet {
namespace {

/// In characters, as in SentencePiece.
constexpr int kLongestPiece = 16;

/// Two neighbouring pieces, the left one in the upper half.
using Pair = uint64_t;

struct Occurrences {
  int64_t count = 0;
  /// Every segment that has the pair, and some that no longer do.
  std::vector<uint32_t> segments;
  /// Whether the count may have risen since the pair was last queued.
  bool risen = false;
};

struct Candidate {
  int64_t count;
  Pair pair;

  bool operator<(const Candidate& other) const {
    return count != other.count ? count < other.count : pair > other.pair;
  }
};

class MergeLearner {
 public:
  MergeLearner(std::vector<std::string> given, std::vector<Segment> segments)
      : pieces_(std::move(given)), segments_(std::move(segments)) {
    for (const std::string& piece : pieces_) {
      indices_.emplace(piece, lengths_.size());
      lengths_.push_back(static_cast<int>(std::ranges::count_if(piece, [](char c) { return (c & 0xC0) != 0x80; })));
    }
    for (uint32_t segment = 0; segment < segments_.size(); ++segment) {
      const auto& pieces = segments_[segment].pieces;
      for (size_t i = 1; i < pieces.size(); ++i) add(pieces[i - 1], pieces[i], segment);
    }
    queue_risen();
  }

  std::vector<std::string> learn(size_t size, const std::function<bool(const std::string&)>& barred) && {
    while (pieces_.size() < size && !queue_.empty()) {
      const auto [queued_count, pair] = queue_.top();
      queue_.pop();
      // A count that falls leaves its old value in the queue, to be corrected when it comes to the top.
      const int64_t count = occurrences_[pair].count;
      if (count == queued_count) {
        if (!barred || !barred(pieces_[pair >> 32] + pieces_[static_cast<uint32_t>(pair)])) merge(pair);
      } else if (count > 0) {
        queue_.push({count, pair});
      }
    }
    return std::move(pieces_);
  }

 private:
  static Pair make_pair(int32_t left, int32_t right) {
    return static_cast<Pair>(left) << 32 | static_cast<Pair>(right);
  }

  bool may_join(int32_t left, int32_t right) const { return lengths_[left] + lengths_[right] <= kLongestPiece; }

  void add(int32_t left, int32_t right, uint32_t segment) {
    if (!may_join(left, right)) return;
    Occurrences& entry = occurrences_[make_pair(left, right)];
    entry.count += segments_[segment].count;
    if (entry.segments.empty() || entry.segments.back() != segment) entry.segments.push_back(segment);
    if (!std::exchange(entry.risen, true)) risen_.push_back(make_pair(left, right));
  }

  void remove(int32_t left, int32_t right, uint32_t segment) {
    if (may_join(left, right)) occurrences_[make_pair(left, right)].count -= segments_[segment].count;
  }

  void queue_risen() {
    for (const Pair pair : risen_) {
      Occurrences& entry = occurrences_[pair];
      entry.risen = false;
      if (entry.count > 0) queue_.push({entry.count, pair});
    }
    risen_.clear();
  }

  /// Different pairs can spell the same piece.
  int32_t joined_piece(int32_t left, int32_t right) {
    const auto [entry, is_new] = indices_.try_emplace(pieces_[left] + pieces_[right], pieces_.size());
    if (is_new) {
      pieces_.push_back(entry->first);
      lengths_.push_back(lengths_[left] + lengths_[right]);
    }
    return entry->second;
  }

  void merge(Pair pair) {
    const auto left = static_cast<int32_t>(pair >> 32);
    const auto right = static_cast<int32_t>(pair);
    const int32_t joined = joined_piece(left, right);
    for (const uint32_t segment : std::exchange(occurrences_[pair].segments, {})) {
      merge_within(segment, left, right, joined);
    }
    occurrences_[pair].count = 0;
    queue_risen();
  }

  void merge_within(uint32_t segment, int32_t left, int32_t right, int32_t joined) {
    std::vector<int32_t>& pieces = segments_[segment].pieces;
    size_t kept = 0;
    for (size_t i = 0; i < pieces.size(); ++i) {
      if (pieces[i] != left || i + 1 == pieces.size() || pieces[i + 1] != right) {
        pieces[kept++] = pieces[i];
        continue;
      }
      if (kept > 0) {
        remove(pieces[kept - 1], left, segment);
        add(pieces[kept - 1], joined, segment);
      }
      if (i + 2 < pieces.size()) {
        remove(right, pieces[i + 2], segment);
        add(joined, pieces[i + 2], segment);
      }
      pieces[kept++] = joined;
      ++i;
    }
    pieces.resize(kept);
  }

  std::vector<std::string> pieces_;
  /// [pieces], in characters.
  std::vector<int> lengths_;
  std::vector<Segment> segments_;
  std::unordered_map<std::string, int32_t> indices_;
  std::unordered_map<Pair, Occurrences> occurrences_;
  std::vector<Pair> risen_;
  std::priority_queue<Candidate> queue_;
};

}  // namespace

std::vector<std::string> learn_merges(std::vector<std::string> pieces, std::vector<Segment> segments, size_t size,
                                      const std::function<bool(const std::string&)>& barred) {
  return MergeLearner(std::move(pieces), std::move(segments)).learn(size, barred);
}

}  // namespace gourmet
