#include "evaluation/ngrams.h"

#include <algorithm>

#include "evaluation/interner.h"

namespace gourmet::evaluation {

void count_ngrams(const SentencePair& pair, std::span<NgramCounts> counts) {
  using Numbers = Interner<uint64_t>;
  // The number of the n-gram that starts at each position; each order extends the one before by a symbol.
  std::vector<uint32_t> in_reference(pair.reference.size());
  std::vector<uint32_t> in_hypothesis(pair.hypothesis.size());
  std::vector<int32_t> unmatched;
  for (int64_t last = 0; last < std::ssize(counts); ++last) {
    NgramCounts& order = counts[last];
    order = {.hypothesis = std::max<int64_t>(0, std::ssize(pair.hypothesis) - last),
             .reference = std::max<int64_t>(0, std::ssize(pair.reference) - last)};
    Numbers numbers(order.reference);
    unmatched.assign(order.reference, 0);
    for (int64_t i = 0; i < order.reference; ++i) {
      in_reference[i] = numbers.add(ngram_key(in_reference[i], pair.reference[i + last]));
      ++unmatched[in_reference[i]];
    }
    for (int64_t i = 0; i < order.hypothesis; ++i) {
      uint32_t& number = in_hypothesis[i];
      if (number != Numbers::kAbsent) number = numbers.find(ngram_key(number, pair.hypothesis[i + last]));
      if (number != Numbers::kAbsent && unmatched[number]-- > 0) ++order.matched;
    }
  }
}

}  // namespace gourmet::evaluation
