#include "models/search/cached_decoder.h"

#include <algorithm>

#include "common/random.h"

namespace gourmet {

GatheredClasses::GatheredClasses(const Transformer& model, std::span<const Language> languages)
    : staging(model.device(), Layout::plain), stack(model.output(), languages, staging) {
  weights.value = staging.run([&] { return std::vector{stack.gather()}; })[0];
  if (!model.parameters().compute().quantized) return;
  weights.quantize();
  weights.value.reset();
}

void keep_in_place(Tensor& place, const Tensor& value) {
  if (value.is_cpu()) {
    place = value;
    return;
  }
  if (!place.defined() || place.size(0) < value.size(0)) {
    place.reset();
    place = at::empty({value.size(0) * 5 / 4, value.size(1)}, value.options());
  }
  place.narrow(0, 0, value.size(0)).copy_(value);
}

CachedDecoder::CachedDecoder(const Transformer& model, std::span<const Source* const> sources, ClassesOf classes_of,
                             DecoderMemory& memory, int64_t expected_entries)
    : model_(model), classes_of_(std::move(classes_of)), memory_(memory) {
  const at::NoGradGuard no_gradients;
  const int layers = model.config().decoder_layers();
  memory.sources.resize(layers);
  if (model.config().merged_attention()) memory.history.clear();
  memory.history.resize(layers);

  Staging staging(model.device(), model.layout(/*repeats=*/false));
  const PackedSources packed(model, sources, Mode::inference, staging);
  staging.run([&] {
    const Tensor encoded = model.encode(packed, Mode::inference);
    for (int layer = 0; layer < layers; ++layer) {
      keep_in_place(memory.sources[layer], model.source_keys_values(layer, encoded, packed.rows));
    }
    return std::vector<Tensor>();
  });
  for (int64_t i = 0; i < std::ssize(sources); ++i) {
    rows_.push_back(
        {sources[i]->target_language, packed.rows.sentence_offsets[i], packed.rows.length(i), sources[i]->key});
    longest_source_ = std::max(longest_source_, packed.rows.length(i));
  }
  make_room_in_history(expected_entries);
  for (size_t given = 1; given < model.vocabulary().decoder_prefix(0).size(); ++given) {
    CachedDecoder::step(Tokens(rows_.size(), kNoToken), {}, 1);
  }
}

std::vector<Candidate> CachedDecoder::step(const Tokens& tokens, const std::vector<bool>& may_end, int count) {
  const at::NoGradGuard no_gradients;
  TORCH_CHECK(position_ <= kMostPositions);
  const int64_t live = std::ssize(rows_);
  make_room_in_history(entries_ + live);

  // Merged attention's sums change shape with the rows, so its steps are not replayed.
  Staging staging(model_.device(), model_.layout(/*repeats=*/!model_.config().merged_attention()));
  staging.depend_on(model_.parameters().identity());
  staging.depend_on(count);
  std::vector<PackedSentence> sentences;
  sentences.reserve(live);
  for (const Row& row : rows_) sentences.push_back({1, row.language});
  const int64_t padding = staging.room(live) - live;
  const Rows rows(std::move(sentences), staging, {padding, padding}, position_);
  Tokens inputs = tokens;
  for (int64_t i = 0; i < live; ++i) {
    if (inputs[i] < 0) inputs[i] = model_.vocabulary().decoder_prefix(rows_[i].language).at(position_);
  }
  const TokenInput input(std::move(inputs), rows, /*for_training=*/false, staging);
  locate_entries(rows.count(), staging);
  const std::vector<Scoring> scorings = plan_scoring(rows, may_end, staging);
  Staged<float> uniforms;
  if (threshold_) {
    std::vector<float> draws(rows.count());
    for (int64_t i = 0; i < live; ++i) draws[i] = static_cast<float>(RandomKey(rows_[i].key).with(position_).uniform());
    uniforms = staging.add(draws);
    staging.depend_on(std::bit_cast<int64_t>(*threshold_));
  }

  const Tensor best = staging.run([&] {
    const Tensor states = model_.decode(input, rows, *this, Mode::inference);
    // Classes, then the bits of their log-probabilities: one tensor, to wait for one copy.
    const Tensor result = at::empty({2, rows.count(), count}, states.options().dtype(at::kInt));
    const int most = model_.output().most_classes();
    for (int64_t first = 0; const auto& [classes, chunk] : scorings) {
      const Tensor logits = chunk.logits(states, classes.weights);
      if (threshold_) {
        sample_classes_(logits, chunk.rows, most, uniforms.data() + first, *threshold_, chunk.of(result[0]),
                        chunk.of(result[1]));
      } else {
        best_classes_(logits, chunk.rows, most, chunk.of(result[0]), chunk.of(result[1]));
      }
      first += chunk.rows.size;
    }
    return std::vector{result};
  })[0];
  entries_ += live;
  ++position_;

  const std::vector<int32_t> picked = download<int32_t>(best);
  std::vector<Candidate> candidates(live * count);
  for (int64_t i = 0; i < live * count; ++i) {
    candidates[i] = {model_.output().token(rows_[i / count].language, picked[i]),
                     std::bit_cast<float>(picked[rows.count() * count + i])};
  }
  return candidates;
}

void CachedDecoder::keep(std::span<const int> rows) {
  std::vector<Row> kept;
  for (const int row : rows) kept.push_back(rows_[row]);
  rows_ = std::move(kept);
  if (!model_.config().merged_attention()) return;
  const Tensor indices = upload(rows, model_.device());
  for (Tensor& sums : memory_.history) sums = sums.index_select(0, indices);
}

void CachedDecoder::make_room_in_history(int64_t entries) {
  if (model_.config().merged_attention()) return;
  for (Tensor& cache : memory_.history) {
    if (cache.defined() && entries <= cache.size(0)) continue;
    const Tensor larger = at::empty({cache.defined() ? entries * 3 / 2 : entries, 2 * model_.config().width()},
                                    model_.parameters().values().options());
    if (cache.defined()) larger.narrow(0, 0, entries_).copy_(cache.narrow(0, 0, entries_));
    cache = larger;
  }
}

void CachedDecoder::locate_entries(int64_t padded_rows, Staging& staging) {
  const auto longest_history = static_cast<int>(staging.room(position_ + 1));
  std::vector<int32_t> new_entries(padded_rows, -1);
  std::vector<int32_t> source_spans(2 * padded_rows);
  std::vector<int32_t> history_spans(2 * padded_rows);
  std::vector<int32_t> lookup(padded_rows * longest_history);
  for (int i = 0; i < std::ssize(rows_); ++i) {
    Row& row = rows_[i];
    std::copy_n(lookup_.begin() + row.history, position_, lookup.begin() + int64_t{i} * longest_history);
    row.history = i * longest_history;
    new_entries[i] = lookup[row.history + position_] = static_cast<int32_t>(entries_ + i);
    std::ranges::copy(std::array{row.first_source_entry, row.source_entries}, &source_spans[2 * i]);
    std::ranges::copy(std::array{row.history, position_ + 1}, &history_spans[2 * i]);
  }
  lookup_ = std::move(lookup);
  new_entries_ = staging.add(new_entries);
  source_spans_ = {staging.add(source_spans), {}, static_cast<int>(staging.room(longest_source_))};
  history_spans_ = {staging.add(history_spans), staging.add(lookup_), longest_history};
  for (const std::vector<Tensor>* caches : {&memory_.sources, &memory_.history}) {
    for (const Tensor& cache : *caches) {
      if (cache.defined()) staging.depend_on(cache);
    }
  }
}

std::vector<CachedDecoder::Scoring> CachedDecoder::plan_scoring(const Rows& rows, const std::vector<bool>& may_end,
                                                                Staging& staging) const {
  Tokens barred(rows.count(), -1);
  for (size_t i = 0; i < may_end.size(); ++i) barred[i] = may_end[i] ? -1 : model_.vocabulary().end_of_sentence();
  const std::vector<LanguageSegment> segments = model_.output().segments(rows);
  std::vector<Scoring> scorings;
  for (auto first = segments.begin(); first != segments.end();) {
    const GatheredClasses& classes = classes_of_(first->language);
    const auto last = std::find_if(first, segments.end(),
                                   [&](const LanguageSegment& s) { return &classes_of_(s.language) != &classes; });
    scorings.push_back({classes, LogitChunk(classes.stack, {first, last}, barred, staging)});
    if (classes.weights.value.defined()) staging.depend_on(classes.weights.value);
    first = last;
  }
  return scorings;
}

Tensor CachedDecoder::attend_to_history(int layer, const Tensor& projections, Dropout /*dropout*/) {
  const int64_t width = model_.config().width();
  const Tensor& cache = memory_.history[layer];
  store_in_cache(projections.narrow(1, width, 2 * width), new_entries_, cache);
  return cached_attention(projections.narrow(1, 0, width), cache, history_spans_, model_.config().heads());
}

Tensor CachedDecoder::mean_of_history(int layer, const Tensor& values) {
  Tensor& sums = memory_.history[layer];
  sums = sums.defined() ? sums.add(values) : values.to(at::kFloat);
  return sums.div(position_ + 1).to(values.scalar_type());
}

Tensor CachedDecoder::attend_to_source(int layer, const Tensor& queries, Dropout /*dropout*/) {
  return cached_attention(queries, memory_.sources[layer], source_spans_, model_.config().heads());
}

}  // namespace gourmet
