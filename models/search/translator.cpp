#include "models/search/translator.h"

#include <omp.h>

#include <algorithm>

#include "models/parallel.h"
#include "models/search/cached_decoder.h"

namespace gourmet {
namespace {

constexpr int kLengthSlack = 10;

int64_t rows_of(const Source& source) { return std::ssize(source.tokens) + 2; }

}  // namespace

std::vector<Translation> Translator::translate(std::span<const Source> sources) {
  const std::vector<Batch> batches = make_batches(sources);
  std::vector<Translation> translations(sources.size());
  for_each_job(std::ssize(batches), model_.device(), [&](int64_t index) {
    const Batch& batch = batches[index];
    std::vector<Translation> results = search(batch);
    for (size_t i = 0; i < batch.size(); ++i) translations[batch[i] - sources.data()] = std::move(results[i]);
  });
  return translations;
}

// Sentences of like length end together, and those of one language share an output matrix.
std::vector<Translator::Batch> Translator::make_batches(std::span<const Source> sources) const {
  Batch order;
  int64_t left = 0;
  for (const Source& source : sources) {
    if (source.tokens.empty()) continue;
    order.push_back(&source);
    left += rows_of(source);
  }
  std::ranges::stable_sort(order, {}, [](const Source* s) { return std::pair(s->target_language, -rows_of(*s)); });

  // Source tokens times beam width, which the caches grow with.
  const bool on_cpu = model_.device().is_cpu();
  const int64_t budget = std::max((on_cpu ? 4096 : 131072) / options_.search.width, 1024);
  int64_t count = (left + budget - 1) / budget;
  // A few sentences do better with all threads inside each product than with a batch per thread.
  const int threads = omp_get_max_threads();
  if (on_cpu && std::ssize(order) * options_.search.width >= 32 * threads)
    count = (count + threads - 1) / threads * threads;

  std::vector<Batch> batches;
  for (auto next = order.begin(); next != order.end(); --count) {
    Batch& batch = batches.emplace_back();
    for (const int64_t leave = left - (left + count - 1) / count; left > leave; ++next) {
      batch.push_back(*next);
      left -= rows_of(**next);
    }
  }
  return batches;
}

std::vector<Translation> Translator::search(const Batch& batch) {
  std::vector<int> max_lengths;
  int64_t expected_length = 0;
  for (const Source* source : batch) {
    const auto by_ratio =
        static_cast<int>(options_.length_ratio * static_cast<double>(source->tokens.size())) + kLengthSlack;
    max_lengths.push_back(std::min(std::max(by_ratio, options_.search.min_length), options_.max_length));
    expected_length += std::max<int64_t>(rows_of(*source) * 5 / 4, options_.search.min_length);
  }
  CachedDecoder decoder(
      model_, batch, [this](Language language) -> const OutputClasses& { return classes_of(language); },
      expected_length* options_.search.width);
  return beam_search(decoder, model_.vocabulary(), max_lengths, options_.search);
}

const OutputClasses& Translator::classes_of(Language language) {
  const std::scoped_lock lock(classes_mutex_);
  auto found = classes_.find(language);
  if (found == classes_.end()) {
    found = classes_.emplace(language, model_.output().classes(language)).first;
    Matrix& weights = found->second.weights;
    if (model_.parameters().compute().quantized) {
      weights.quantize();
      weights.value.reset();
    }
  }
  return found->second;
}

}  // namespace gourmet
