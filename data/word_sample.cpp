#include "data/word_sample.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>
#include <ranges>
#include <unordered_map>

#include "common/messages.h"
#include "common/random.h"
#include "data/cleaning.h"
#include "data/parallel.h"
#include "data/text_rules.h"

namespace gourmet {
namespace {

/// A longer line is a paragraph or noise, and leaving it out bounds the sample's size in bytes.
constexpr size_t kLongestSampledLine = 2048;
/// The weight of a sentence that stands for itself alone. Whole weights add up to the same in any order.
constexpr double kUnitWeight = 16;

/// How one language's sentences enter the sample.
struct Quota {
  double probability;
  int64_t weight;
};

using SentenceCounts = std::map<std::string, int64_t>;
using WordCounts = std::unordered_map<std::string, int64_t>;

void sum_on_first_rank(WordCounts& counts, const Ranks& ranks) {
  preparing::Counts message;
  for (auto next = counts.begin(); !ranks.leads() && next != counts.end(); ++next) {
    message.add_keys(next->first);
    message.add_values(next->second);
  }
  for (const std::string& bytes : ranks.gather(message.SerializeAsString())) {
    message = parsed<preparing::Counts>(bytes);
    for (int i = 0; i < message.keys_size(); ++i) counts[message.keys(i)] += message.values(i);
  }
}

std::map<std::string, Quota> choose_quotas(const SentenceCounts& sentences, double temperature, double sample_size) {
  const auto most = static_cast<double>(std::ranges::max(std::views::values(sentences)));
  const auto share = [&](int64_t count) { return std::pow(count / most, 1 / temperature); };
  double all_shares = 0;
  for (const auto& [language, count] : sentences) all_shares += share(count);

  std::map<std::string, Quota> quotas;
  for (const auto& [language, count] : sentences) {
    const double draws = sample_size * share(count) / all_shares / std::max<int64_t>(count, 1);
    quotas[language] = {std::min(draws, 1.0), std::llround(kUnitWeight * std::max(draws, 1.0))};
  }
  return quotas;
}

WordCounts count_words(const PairInput& pair, const Survey& survey, const std::array<Quota, 2>& quotas,
                       const ReadObserver& observer) {
  const RandomKey key = RandomKey(0).with("vocabulary").with(pair.languages[0]).with(pair.languages[1]);
  WordCounts counts;
  std::string clean;
  PairReader reader(pair, Split::train, observer);
  for (uint64_t index = 0; const auto lines = reader.next(); ++index) {
    for (int side = 0; side < pair.sides(); ++side) {
      if (key.with(index).with(side).uniform() >= quotas[side].probability) continue;
      clean_text((*lines)[side], clean);
      if (clean.size() > kLongestSampledLine || survey.held_out.contains(sentence_key(pair.languages[side], clean)))
        continue;
      for_each_word(clean, [&](std::string_view word) { counts[std::string(word)] += quotas[side].weight; });
    }
  }
  return counts;
}

}  // namespace

WordSample sample_words(const std::vector<PairInput>& pairs, const Survey& survey, double temperature,
                        int64_t max_sentences, const Ranks& ranks,
                        const std::function<bool(const std::string&)>& wanted) {
  SentenceCounts sentences;
  for (const PairInput& pair : pairs) {
    for (int side = 0; side < pair.sides(); ++side) {
      const std::string& language = pair.languages[side];
      sentences[language] += !wanted || wanted(language) ? survey.of(pair).training_pairs() : 0;
    }
  }
  int64_t total = 0;
  for (const auto& [language, count] : sentences) total += count;
  if (total == 0) return {};
  const auto quotas = choose_quotas(sentences, temperature, static_cast<double>(std::min(total, max_sentences)));

  WordCounts counts;
  std::mutex mutex;
  ranks.together([&] {
    const std::vector<PairInput> own = share_of(pairs, ranks);
    read_pairs_in_parallel("sampling", own, {Split::train}, [&](size_t i, const ReadObserver& observer) {
      const auto& languages = own[i].languages;
      WordCounts pair_counts =
          count_words(own[i], survey, {quotas.at(languages[0]), quotas.at(languages[own[i].sides() - 1])}, observer);
      const std::scoped_lock lock(mutex);
      counts.merge(pair_counts);
      for (const auto& [word, count] : pair_counts) counts[word] += count;
    });
  });
  sum_on_first_rank(counts, ranks);

  WordSample sample{.training_pairs = total / 2};
  sample.words.reserve(counts.size());
  for (const auto& [word, count] : counts) sample.words.push_back({word, count});
  std::ranges::sort(sample.words, {}, &WordCount::word);
  return sample;
}

}  // namespace gourmet
