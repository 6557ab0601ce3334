#include "models/search/translator.h"

#include <omp.h>

#include <algorithm>

#include "models/parallel.h"
#include "models/search/cached_decoder.h"

namespace gourmet {
namespace {

constexpr int kLengthSlack = 10;

int64_t rows_of(const Source& source) { return std::ssize(source.tokens) + 2; }

/// The decoder's rows over all steps, if the translation is about as long as its source.
int64_t expected_rows(const Source& source, const TranslateOptions& options) {
  const int64_t length = std::max<int64_t>(rows_of(source), options.search.min_length);
  return std::min<int64_t>(length, options.max_length) * options.search.width;
}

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
  // A decoder's row, with the output layer, takes about twice the time and memory of an encoder's.
  const auto work = [&](const Source& source) { return rows_of(source) + 2 * expected_rows(source, options_); };
  Batch order;
  int64_t left = 0;
  for (const Source& source : sources) {
    if (source.tokens.empty()) continue;
    order.push_back(&source);
    left += work(source);
  }
  std::ranges::stable_sort(order, {}, [](const Source* s) { return std::pair(s->target_language, -rows_of(*s)); });

  const bool on_cpu = model_.device().is_cpu();
  const int64_t budget = on_cpu ? 16384 : 524288;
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
      left -= work(**next);
    }
  }
  return batches;
}

std::vector<Translation> Translator::search(const Batch& batch) {
  std::vector<int> max_lengths;
  int64_t expected_entries = 0;
  for (const Source* source : batch) {
    const auto by_ratio =
        static_cast<int>(options_.length_ratio * static_cast<double>(source->tokens.size())) + kLengthSlack;
    max_lengths.push_back(std::min(std::max(by_ratio, options_.search.min_length), options_.max_length));
    expected_entries += expected_rows(*source, options_);
  }
  CachedDecoder decoder(
      model_, batch, [this](Language language) -> const OutputClasses& { return classes_of(language); },
      expected_entries * 5 / 4);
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
