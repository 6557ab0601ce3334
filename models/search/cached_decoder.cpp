#include "models/search/cached_decoder.h"

#include <algorithm>

#include "models/aids/latent.h"

namespace gourmet {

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

/// The decoder's part of a step: laid out when it is made, and run by `decode` within its staging.
class CachedDecoder::Position {
 public:
  // Merged attention's sums change shape with the rows, so its steps are not replayed.
  Position(CachedDecoder& decoder, Tokens inputs, bool repeats)
      : staging(decoder.model_.device(), decoder.model_.layout(repeats && !decoder.model_.config().merged_attention() &&
                                                               !decoder.latent_.defined())),
        decoder_(decoder) {
    TORCH_CHECK(decoder.position_ <= kMostPositions);
    const int64_t live = std::ssize(decoder.rows_);
    decoder.make_room_in_history(decoder.entries_ + live);
    staging.depend_on(decoder.model_.parameters().identity());
    std::vector<PackedSentence> sentences;
    sentences.reserve(live);
    for (int64_t i = 0; i < live; ++i) {
      const Language language = decoder.rows_[i].language;
      sentences.push_back({1, language});
      if (inputs[i] < 0) inputs[i] = decoder.model_.vocabulary().decoder_prefix(language).at(decoder.position_);
    }
    const int64_t padding = staging.room(live) - live;
    rows_.emplace(std::move(sentences), staging, Padding{padding, padding}, decoder.position_);
    input_.emplace(std::move(inputs), *rows_, /*for_training=*/false, staging);
    decoder.locate_entries(rows_->count(), staging);
  }

  const Rows& rows() const { return *rows_; }

  /// Returns `use(states)`, and moves the decoder on.
  std::vector<Tensor> run(const std::function<std::vector<Tensor>(const Tensor&)>& use) {
    const at::NoGradGuard no_gradients;
    const Transformer& model = decoder_.model_;
    std::vector<Tensor> results = staging.run([&] {
      const Tensor extra = in_first_rows(std::exchange(decoder_.latent_, {}), model.layers().latent.to_decoder, *rows_);
      return use(model.decode(*input_, *rows_, decoder_, Mode::inference, extra));
    });
    decoder_.entries_ += std::ssize(decoder_.rows_);
    ++decoder_.position_;
    return results;
  }

  Staging staging;

 private:
  CachedDecoder& decoder_;
  std::optional<Rows> rows_;
  std::optional<TokenInput> input_;
};

CachedDecoder::CachedDecoder(const Transformer& model, std::span<const Source* const> sources, ClassesOf classes_of,
                             DecoderMemory& memory, const Options& options)
    : model_(model), classes_of_(std::move(classes_of)), memory_(memory), options_(options) {
  if (model.config().merged_attention()) memory.history.clear();
  memory.history.resize(model.config().decoder_layers());
  for (int32_t i = 0; i < std::ssize(sources); ++i) rows_.push_back({sources[i]->target_language, i, sources[i]->key});
  if (!options.is_language_model) encode(sources);
  make_room_in_history(options.expected_entries);
  for (size_t given = 1; given < model.vocabulary().decoder_prefix(0).size(); ++given)
    states(Tokens(rows_.size(), kNoToken));
}

void CachedDecoder::encode(std::span<const Source* const> sources) {
  const at::NoGradGuard no_gradients;
  const int layers = model_.config().decoder_layers();
  Staging staging(model_.device(), model_.layout(/*repeats=*/false));
  const EncoderInputs inputs(model_, sources, Mode::inference, staging);
  std::optional<Evidence> evidence;
  if (model_.config().latent() > 0) evidence.emplace(model_, sources, Mode::inference, staging);
  memory_.sources.resize(int64_t{inputs.count()} * layers);
  staging.run([&] {
    if (evidence) {
      std::vector<uint64_t> keys(rows_.size());
      std::ranges::transform(rows_, keys.begin(), &Row::key);
      latent_ = options_.samples_latent ? evidence->infer().sample(keys) : evidence->infer().mean;
    }
    const std::vector<Tensor> encoded = inputs.encode(latent_);
    if (model_.config().lexicon() != ModelConfig::LEXICON_NONE) encoded_ = encoded[0];
    for (int i = 0; i < std::ssize(memory_.sources); ++i) {
      const int encoder = i / layers;
      keep_in_place(memory_.sources[i],
                    model_.source_keys_values(encoder, i % layers, encoded[encoder], inputs.rows(encoder)));
    }
    return std::vector<Tensor>();
  });
  for (int encoder = 0; encoder < inputs.count(); ++encoder) {
    source_offsets_.push_back(inputs.rows(encoder).sentence_offsets);
    for (int64_t i = 0; i < std::ssize(sources); ++i)
      longest_source_ = std::max(longest_source_, inputs.rows(encoder).length(i));
  }
}

Tensor CachedDecoder::states(const Tokens& tokens) {
  return Position(*this, tokens, /*repeats=*/false).run([](const Tensor& states) { return std::vector{states}; })[0];
}

std::vector<Candidate> CachedDecoder::step(const Tokens& tokens, const std::vector<bool>& may_end, int count,
                                           std::span<const AskedToken> asked) {
  for (const std::unique_ptr<StepGuide>& guide : guides_) guide->extend(tokens);
  const bool plain = guides_.empty() && asked.empty();
  Position position(*this, tokens, /*repeats=*/plain);
  Staging& staging = position.staging;
  staging.depend_on(count);
  const int64_t live = std::ssize(rows_);
  const int64_t padded = position.rows().count();
  const std::vector<Scoring> scorings = plan_scoring(position.rows(), may_end, staging);
  const std::optional<double> threshold = options_.sample_above;
  Staged<float> uniforms;
  if (threshold) {
    std::vector<float> draws(padded);
    for (int64_t i = 0; i < live; ++i) draws[i] = static_cast<float>(RandomKey(rows_[i].key).with(position_).uniform());
    uniforms = staging.add(draws);
    staging.depend_on(std::bit_cast<int64_t>(*threshold));
  }

  const std::vector<Tensor> results = position.run([&](const Tensor& states) {
    // Classes, then the bits of their log-probabilities: one tensor, to wait for one copy.
    const Tensor best = at::empty({2, padded, count}, states.options().dtype(at::kInt));
    // Each row's normaliser, then the asked logits.
    std::vector<Tensor> more;
    if (!plain) more.push_back(at::zeros({padded}, states.device()));
    const int most = model_.output().most_classes();
    for (int64_t first = 0; const auto& [classes, chunk] : scorings) {
      const Tensor logits = chunk.logits(states, classes.weights);
      if (!guides_.empty()) apply_guides(logits, states, chunk);
      if (!asked.empty()) more.push_back(asked_logits(logits, chunk, asked));
      if (threshold) {
        sample_classes_(logits, chunk.rows, most, uniforms.data() + first, *threshold, chunk.of(best[0]),
                        chunk.of(best[1]));
      } else {
        best_classes_(logits, chunk.rows, most, chunk.of(best[0]), chunk.of(best[1]),
                      plain ? Tensor() : chunk.of(more[0]));
      }
      first += chunk.rows.size;
    }
    return plain ? std::vector{best} : std::vector{best, at::cat(more)};
  });

  const std::vector<int32_t> picked = download<int32_t>(results[0]);
  const std::vector<float> more = plain ? std::vector<float>() : download<float>(results[1]);
  // What guides give is taken as it is.
  const bool guided = !guides_.empty();
  std::vector<Candidate> candidates(live * count);
  for (int64_t i = 0; i < live * count; ++i) {
    candidates[i] = {model_.output().token(rows_[i / count].language, picked[i]),
                     std::bit_cast<float>(picked[padded * count + i]) + (guided ? more[i / count] : 0)};
  }
  for (int64_t i = padded; const auto [row, token] : asked)
    candidates.push_back({token, more[i++] - (guided ? 0 : more[row])});
  return candidates;
}

void CachedDecoder::apply_guides(const Tensor& logits, const Tensor& states, const LogitChunk& chunk) const {
  Tensor scores = chunk.as_matrix(logits).to(at::kFloat);
  for (const std::unique_ptr<StepGuide>& guide : guides_)
    scores = guide->apply(scores, chunk.of(states), chunk.first_segment());
  chunk.as_matrix(logits).copy_(scores);
}

Tensor CachedDecoder::asked_logits(const Tensor& logits, const LogitChunk& chunk,
                                   std::span<const AskedToken> asked) const {
  const auto [language, begin, size] = chunk.first_segment();
  std::vector<int64_t> places;
  for (const auto [row, token] : asked) {
    if (row >= begin && row < begin + size)
      places.push_back((row - begin) * (logits.numel() / size) + model_.output().index_of(language, token));
  }
  return logits.take(upload(places, logits.device())).to(at::kFloat);
}

void CachedDecoder::keep(std::span<const int> rows) {
  std::vector<Row> kept;
  for (const int row : rows) kept.push_back(rows_[row]);
  rows_ = std::move(kept);
  for (const std::unique_ptr<StepGuide>& guide : guides_) guide->keep(rows);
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
  std::vector<int32_t> history_spans(2 * padded_rows);
  std::vector<int32_t> lookup(padded_rows * longest_history);
  for (int i = 0; i < std::ssize(rows_); ++i) {
    Row& row = rows_[i];
    std::copy_n(lookup_.begin() + row.history, position_, lookup.begin() + int64_t{i} * longest_history);
    row.history = i * longest_history;
    new_entries[i] = lookup[row.history + position_] = static_cast<int32_t>(entries_ + i);
    std::ranges::copy(std::array{row.history, position_ + 1}, &history_spans[2 * i]);
  }
  lookup_ = std::move(lookup);
  new_entries_ = staging.add(new_entries);
  source_spans_.clear();
  for (const std::vector<int32_t>& offsets : source_offsets_) {
    std::vector<int32_t> spans(2 * padded_rows);
    for (size_t i = 0; const Row& row : rows_) {
      spans[i++] = offsets[row.sentence];
      spans[i++] = offsets[row.sentence + 1] - offsets[row.sentence];
    }
    source_spans_.push_back({staging.add(spans), {}, static_cast<int>(staging.room(longest_source_))});
  }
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

Tensor CachedDecoder::attend_to_source(int encoder, int layer, const Tensor& queries, Dropout /*dropout*/) {
  return cached_attention(queries, memory_.sources[encoder * model_.config().decoder_layers() + layer],
                          source_spans_[encoder], model_.config().heads());
}

}  // namespace gourmet
