#include "evaluation/metrics.h"

#include <fmt/format.h>
#include <tbb/blocked_range.h>
#include <tbb/parallel_reduce.h>

#include <cmath>
#include <stdexcept>

#include "evaluation/ngrams.h"
#include "evaluation/shifts.h"

namespace gourmet {
namespace {

using namespace evaluation;

constexpr int kBleuOrder = 4;
constexpr int kCharacterOrder = 6;
constexpr double kBetaSquared = 4;

/// The sums of `size` counts over all sentences; `count(hypothesis, reference, counts)` sets those of one. Counts are
/// integers, so a score does not depend on how threads share the sentences.
template <class Count, class Function>
std::vector<Count> sum_over_sentences(Lines hypotheses, Lines references, size_t size, const Function& count) {
  if (hypotheses.size() != references.size()) {
    throw std::invalid_argument(fmt::format("{} hypotheses for {} references", hypotheses.size(), references.size()));
  }
  const auto add = [](std::vector<Count> sums, const std::vector<Count>& more) {
    for (size_t i = 0; i < sums.size(); ++i) sums[i] += more[i];
    return sums;
  };
  const auto add_sentences = [&](const tbb::blocked_range<size_t>& lines, std::vector<Count> sums) {
    std::vector<Count> counts(size);
    for (size_t line = lines.begin(); line < lines.end(); ++line) {
      count(hypotheses[line], references[line], std::span(counts));
      sums = add(std::move(sums), counts);
    }
    return sums;
  };
  return tbb::parallel_reduce(tbb::blocked_range<size_t>(0, hypotheses.size()), std::vector<Count>(size), add_sentences,
                              add);
}

Score signed_score(double fraction, std::string_view settings) {
  return {100 * fraction, fmt::format("nrefs:1|{}|version:gourmet-{}", settings, GOURMET_VERSION)};
}

double ratio(int64_t numerator, int64_t denominator) {
  return static_cast<double>(numerator) / static_cast<double>(denominator);
}

/// BLEU = min(1, exp(1 - reference words / hypothesis words)) * geometric mean of the precisions (Papineni et al.
/// 2002). The k-th order without a match counts 2^-k matches.
double bleu_of(const std::vector<NgramCounts>& orders) {
  const NgramCounts& words = orders.front();
  if (words.matched == 0 || orders.back().hypothesis == 0) return 0;
  double log_bleu = std::min(0.0, 1 - ratio(words.reference, words.hypothesis));
  double smoothed = 1;
  for (const NgramCounts& order : orders) {
    if (order.matched == 0) smoothed /= 2;
    const double matched = order.matched == 0 ? smoothed : static_cast<double>(order.matched);
    log_bleu += std::log(matched / static_cast<double>(order.hypothesis)) / kBleuOrder;
  }
  return std::exp(log_bleu);
}

/// chrF = (1 + b^2) P R / (b^2 P + R), with P and R averaged over the orders that both sides have (Popović 2015).
double chrf_of(const std::vector<NgramCounts>& orders) {
  double precision = 0;
  double recall = 0;
  int present = 0;
  for (const NgramCounts& order : orders) {
    if (order.hypothesis == 0 || order.reference == 0) continue;
    precision += ratio(order.matched, order.hypothesis);
    recall += ratio(order.matched, order.reference);
    ++present;
  }
  return precision == 0 ? 0 : (1 + kBetaSquared) * precision * recall / (kBetaSquared * precision + recall) / present;
}

/// chrF++ takes one punctuation mark off a word: the last character, or failing that the first.
Words chrf_words(TextView text) {
  Words words;
  for (const TextView word : split(text)) {
    const size_t cut = is_ascii_punctuation(word.back()) ? word.size() - 1 : is_ascii_punctuation(word.front()) ? 1 : 0;
    if (cut > 0) words.push_back(word.substr(0, cut));
    words.push_back(word.substr(cut));
  }
  return words;
}

}  // namespace

Score bleu(Lines hypotheses, Lines references, Tokenizer tokenizer) {
  const auto count = [&](std::string_view hypothesis, std::string_view reference, std::span<NgramCounts> orders) {
    count_ngrams(number_words(split(tokenize(hypothesis, tokenizer)), split(tokenize(reference, tokenizer))), orders);
  };
  return signed_score(bleu_of(sum_over_sentences<NgramCounts>(hypotheses, references, kBleuOrder, count)),
                      fmt::format("case:mixed|eff:no|tok:{}|smooth:exp", name_of(tokenizer)));
}

Score chrf(Lines hypotheses, Lines references, int word_order) {
  if (word_order < 0) throw std::invalid_argument("chrF's word order is negative");
  const auto count = [&](std::string_view hypothesis, std::string_view reference, std::span<NgramCounts> orders) {
    SentencePair pair{decode(hypothesis), decode(reference)};
    if (word_order > 0) {
      count_ngrams(number_words(chrf_words(pair.hypothesis), chrf_words(pair.reference)), orders.last(word_order));
    }
    std::erase_if(pair.hypothesis, is_space);
    std::erase_if(pair.reference, is_space);
    count_ngrams(pair, orders.first(kCharacterOrder));
    // A hypothesis loses no precision at an order that its reference is too short to have.
    for (NgramCounts& order : orders) {
      if (order.reference == 0) order.hypothesis = 0;
    }
  };
  const auto orders = sum_over_sentences<NgramCounts>(hypotheses, references, kCharacterOrder + word_order, count);
  return signed_score(chrf_of(orders),
                      fmt::format("case:mixed|eff:yes|nc:{}|nw:{}|space:no", kCharacterOrder, word_order));
}

Score ter(Lines hypotheses, Lines references) {
  enum { kEdits, kWords, kCounts };
  const auto count = [](std::string_view hypothesis, std::string_view reference, std::span<int64_t> counts) {
    SentencePair pair = number_words(split(decode_lowercase(hypothesis)), split(decode_lowercase(reference)));
    counts[kWords] = std::ssize(pair.reference);
    counts[kEdits] = count_edits(std::move(pair));
  };
  const auto sums = sum_over_sentences<int64_t>(hypotheses, references, kCounts, count);
  const double rate = sums[kWords] > 0 ? ratio(sums[kEdits], sums[kWords]) : sums[kEdits] > 0 ? 1 : 0;
  return signed_score(rate, "case:lc|tok:tercom|norm:no|punct:yes|asian:no");
}

}  // namespace gourmet
