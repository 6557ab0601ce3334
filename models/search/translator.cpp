#include "models/search/translator.h"

#include <omp.h>

#include <algorithm>
#include <set>

#include "models/device_memory.h"
#include "models/parallel.h"
#include "models/search/guides.h"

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

Translator::Translator(const Transformer& model, const TranslateOptions& options)
    : model_(model), options_(options), budget_(model.device().is_cpu() ? 16384 : 1048576), classes_(model) {}

std::vector<Translation> Translator::translate(std::span<const Source> sources) {
  std::vector<Translation> translations(sources.size());
  const auto attempt = [&] {
    const std::vector<Batch> batches = make_batches(sources);
    for_each_job(std::ssize(batches), model_.device(), [&](int64_t index) {
      const Batch& batch = batches[index];
      std::vector<Translation> results = search(batch);
      for (size_t i = 0; i < batch.size(); ++i) translations[batch[i] - sources.data()] = std::move(results[i]);
    });
  };
  with_enough_memory(attempt, [&] {
    gpu_memory_ = {};
    budget_ /= 2;
    return budget_ > 1;
  });
  return translations;
}

// Sentences of like length end together. Those of one language share an output matrix, which matters more, unless one
// launch serves all languages.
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
  const bool by_language = model_.layout(false) == Layout::plain;
  std::ranges::stable_sort(
      order, {}, [&](const Source* s) { return std::pair(by_language ? s->target_language : 0, -rows_of(*s)); });

  const bool on_cpu = model_.device().is_cpu();
  int64_t count = (left + budget_ - 1) / budget_;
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
    std::ranges::stable_sort(batch, {}, &Source::target_language);
  }
  return batches;
}

std::vector<Translation> Translator::search(const Batch& batch) {
  const bool has_lexicon = model_.config().lexicon() != ModelConfig::LEXICON_NONE;
  const bool fuses = model_.config().fusion() || options_.language_model_weight;
  bool is_plain = !has_lexicon && !fuses;
  std::vector<int> max_lengths;
  std::set<Language> languages;
  int64_t expected_entries = 0;
  for (const Source* source : batch) {
    auto length = static_cast<int>(options_.length_ratio * static_cast<double>(source->tokens.size())) + kLengthSlack;
    for (const RequiredTerm& term : source->required) length += static_cast<int>(term[0].size());
    max_lengths.push_back(std::min(std::max(length, options_.search.min_length), options_.max_length));
    languages.insert(source->target_language);
    expected_entries += expected_rows(*source, options_);
    is_plain &= source->required.empty();
  }
  expected_entries += expected_entries / 4;

  CachedDecoder::ClassesOf classes = [this](Language language) -> auto& { return classes_.of(language); };
  std::optional<GatheredClasses> all;
  if (is_plain && model_.layout(false) != Layout::plain && model_.output().per_language()) {
    Tensor& weights = all.emplace(model_, std::vector(languages.begin(), languages.end())).weights.value;
    keep_in_place(gpu_classes_, weights);
    weights = gpu_classes_;
    classes = [&](Language) -> auto& { return *all; };
  }
  DecoderMemory own;
  CachedDecoder decoder(model_, batch, classes, model_.device().is_cpu() ? own : gpu_memory_,
                        {expected_entries, options_.sample_above, options_.samples_latent});
  if (has_lexicon) decoder.add_guide(lexicon_guide(model_, batch, decoder));
  if (fuses) {
    TORCH_INTERNAL_ASSERT(options_.language_model != nullptr);
    decoder.add_guide(fusion_guide(*options_.language_model, options_.language_model_weight, batch, expected_entries));
  }
  return beam_search(decoder, model_.vocabulary(), max_lengths, options_.search, batch);
}

}  // namespace gourmet
