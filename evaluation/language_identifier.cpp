#include "evaluation/language_identifier.h"

#include <tbb/parallel_for.h>
#include <tbb/parallel_sort.h>
#include <tbb/task_arena.h>

#include <cmath>
#include <mutex>
#include <numeric>

#include "evaluation/character_model.h"

namespace gourmet {
namespace {

using namespace evaluation;

/// These two bound time and memory: each thread needs about 10 MB for its counts.
constexpr size_t kCharactersPerLanguage = 80'000;
constexpr int kThreads = 4;
/// More text gives a model that fits any related language better, so each character's score loses this many nats
/// times log(characters of the sample). At this value, on mini100's dev sets with half the samples cut to a tenth,
/// about as many sentences go wrongly from a small language to a large one as the other way.
constexpr double kSizePenalty = 0.1;
constexpr double kUnitsPerNat = 512;
constexpr int kBucketBits = 20;

uint32_t bucket_of(uint32_t ngram) { return ngram >> (32 - kBucketBits); }

std::vector<Text> training_text(const std::vector<std::string>& sample) {
  std::vector<Text> sentences;
  size_t room = kCharactersPerLanguage;
  for (size_t i = 0; i < sample.size() && room > 0; ++i) {
    Text text = model_text(sample[i]).substr(0, room);
    room -= text.size();
    if (!text.empty()) sentences.push_back(std::move(text));
  }
  return sentences;
}

}  // namespace

LanguageIdentifier::LanguageIdentifier(const std::vector<std::vector<std::string>>& samples)
    : bucket_starts_((1 << kBucketBits) + 1), per_character_(samples.size(), -HUGE_VAL) {
  // Pages that are never written cost nothing, whereas growing would hold two copies at once.
  weights_.reserve(samples.size() * kCharactersPerLanguage * kModelOrder);
  std::mutex mutex;
  const auto learn = [&](size_t language) {
    const std::vector<Text> sentences = training_text(samples[language]);
    if (sentences.empty()) return;
    const CharacterModel model = train_character_model(sentences);
    per_character_[language] = (model.per_character - kSizePenalty * std::log(model.characters)) * kUnitsPerNat;
    const std::scoped_lock lock(mutex);
    for (const auto& [ngram, value] : model.weights) {
      weights_.push_back({ngram, static_cast<uint16_t>(language), static_cast<int16_t>(value * kUnitsPerNat)});
    }
  };
  tbb::task_arena(std::min(kThreads, tbb::this_task_arena::max_concurrency())).execute([&] {
    tbb::parallel_for(size_t{0}, samples.size(), learn);
  });
  tbb::parallel_sort(weights_, [](const Weight& a, const Weight& b) { return a.ngram < b.ngram; });
  for (const Weight& weight : weights_) ++bucket_starts_[bucket_of(weight.ngram) + 1];
  std::partial_sum(bucket_starts_.begin(), bucket_starts_.end(), bucket_starts_.begin());
}

int LanguageIdentifier::identify(std::string_view text) const {
  const Text characters = model_text(text);
  if (characters.empty() || weights_.empty()) return -1;
  std::vector<double> scores = per_character_;
  for (double& score : scores) score *= static_cast<double>(characters.size());
  NgramWindow window;
  for (const char32_t c : characters) {
    window.push(c);
    for (int n = 0; n < window.size(); ++n) {
      const uint32_t bucket = bucket_of(window[n]);
      for (uint32_t i = bucket_starts_[bucket]; i < bucket_starts_[bucket + 1]; ++i) {
        if (weights_[i].ngram == window[n]) scores[weights_[i].language] += weights_[i].value;
      }
    }
  }
  return static_cast<int>(std::ranges::max_element(scores) - scores.begin());
}

}  // namespace gourmet
