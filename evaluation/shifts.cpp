#include "evaluation/shifts.h"

#include <algorithm>
#include <tuple>

#include "evaluation/edit_distance.h"

namespace gourmet::evaluation {
namespace {

constexpr int kLongestPhrase = 10;
constexpr int kFarthestMatch = 50;
/// For a sentence, over all rounds. The round that reaches it is abandoned.
constexpr int kShiftsToTry = 1000;

/// Moves the phrase [start, start + length) in front of the word at `target`.
struct Shift {
  int start;
  int length;
  int target;
};

/// The stretch of a hypothesis that a shift changes, in its new order.
struct Change {
  int start = 0;
  Text words;
};

Change change_of(const Shift& shift, TextView hypothesis) {
  const int end = shift.start + shift.length;
  const auto swapped = [&](int first, int middle, int last) {
    return Change{first, Text(hypothesis.substr(middle, last - middle)).append(hypothesis, first, middle - first)};
  };
  if (shift.target < shift.start) return swapped(shift.target, shift.start, end);
  // A target that touches the phrase itself is a position in the sentence without the phrase.
  return swapped(shift.start, end, shift.target > end ? shift.target : shift.target + shift.length);
}

/// Shifts of phrases that both sides have, and that are wrong in both places. Stops once it has `limit` or more.
std::vector<Shift> promising_shifts(const SentencePair& pair, const Alignment& alignment, int limit) {
  const int hypothesis_size = static_cast<int>(pair.hypothesis.size());
  const int reference_size = static_cast<int>(pair.reference.size());
  const std::vector<int>& used = alignment.hypothesis_used;
  std::vector<Shift> shifts;
  for (int start = 0; start < hypothesis_size && std::ssize(shifts) < limit; ++start) {
    const int matches_end = std::min(reference_size, start + kFarthestMatch + 1);
    for (int match = std::max(0, start - kFarthestMatch); match < matches_end; ++match) {
      const int longest = std::min({kLongestPhrase, hypothesis_size - start, reference_size - match});
      bool wrong_here = false;
      bool wrong_there = false;
      for (int k = 0; k < longest && pair.hypothesis[start + k] == pair.reference[match + k]; ++k) {
        const int length = k + 1;
        wrong_here = wrong_here || alignment.hypothesis_wrong[start + k];
        wrong_there = wrong_there || alignment.reference_wrong[match + k];
        const bool already_there = used[match + 1] > start && used[match + 1] <= start + length;
        if (!wrong_here || !wrong_there || already_there) continue;
        for (int j = match; j <= match + length; ++j) {
          if (j == match || used[j] != used[j - 1]) shifts.push_back({start, length, used[j]});
        }
      }
    }
  }
  return shifts;
}

}  // namespace

int count_edits(SentencePair pair) {
  if (pair.hypothesis.empty() || pair.reference.empty()) {
    return static_cast<int>(pair.hypothesis.size() + pair.reference.size());
  }
  int tries_left = kShiftsToTry;
  for (int shifts_made = 0;; ++shifts_made) {
    const BeamEditDistance edits(pair);
    const std::vector<Shift> shifts = promising_shifts(pair, edits.align(), tries_left);
    tries_left -= static_cast<int>(shifts.size());
    if (tries_left <= 0) return shifts_made + edits.distance();

    // The lowest rank wins, and only a shift that shortens the distance is below the first.
    std::tuple best_rank(edits.distance(), -kLongestPhrase - 1, 0, 0);
    Change best;
    for (const Shift& shift : shifts) {
      Change change = change_of(shift, pair.hypothesis);
      const std::tuple rank(edits.distance_with(change.start, change.words), -shift.length, shift.start, shift.target);
      if (rank < best_rank) {
        best_rank = rank;
        best = std::move(change);
      }
    }
    if (best.words.empty()) return shifts_made + edits.distance();
    pair.hypothesis.replace(best.start, best.words.size(), best.words);
  }
}

}  // namespace gourmet::evaluation
