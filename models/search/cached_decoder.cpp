#include "models/search/cached_decoder.h"

#include "models/kernels/logits.h"

namespace gourmet {

CachedDecoder::CachedDecoder(const Transformer& model, std::span<const Source* const> sources, ClassesOf classes_of,
                             int64_t expected_entries)
    : model_(model),
      classes_of_(std::move(classes_of)),
      expected_entries_(expected_entries),
      history_cache_(model.config().decoder_layers()) {
  const at::NoGradGuard no_gradients;
  const PackedSources packed(sources, model.vocabulary(), model.device());
  const Tensor encoded = model.encode(packed, Mode::inference);
  for (int layer = 0; layer < model.config().decoder_layers(); ++layer) {
    source_cache_.push_back(model.source_keys_values(layer, encoded, packed.rows));
  }
  for (int64_t i = 0; i < std::ssize(sources); ++i) {
    rows_.push_back({sources[i]->target_language, packed.rows.sentence_offsets[i], packed.rows.length(i)});
  }
}

std::vector<Candidate> CachedDecoder::step(const Tokens& tokens, const std::vector<bool>& may_end, int count) {
  const at::NoGradGuard no_gradients;
  TORCH_CHECK(position_ <= kMostPositions);
  std::vector<PackedSentence> sentences;
  sentences.reserve(rows_.size());
  for (const Row& row : rows_) sentences.push_back({1, row.language});
  const Rows rows(sentences, model_.device(), position_);
  locate_entries();
  const Tensor states = model_.decode(tokens, rows, *this, Mode::inference);
  entries_ += rows.count();
  ++position_;
  return best_next(states, rows, may_end, count);
}

void CachedDecoder::keep(std::span<const int> rows) {
  std::vector<Row> kept;
  for (const int row : rows) kept.push_back(rows_[row]);
  rows_ = std::move(kept);
  if (!model_.config().merged_attention()) return;
  const Tensor indices = upload(rows, model_.device());
  for (Tensor& sums : history_cache_) sums = sums.index_select(0, indices);
}

void CachedDecoder::locate_entries() {
  std::vector<int32_t> source_spans;
  std::vector<int32_t> history_spans;
  std::vector<int32_t> lookup;
  int longest_source = 0;
  auto entry = static_cast<int32_t>(entries_);
  for (Row& row : rows_) {
    source_spans.insert(source_spans.end(), {row.first_source_entry, row.source_entries});
    longest_source = std::max(longest_source, row.source_entries);
    row.history.push_back(entry++);
    history_spans.insert(history_spans.end(), {static_cast<int32_t>(lookup.size()), position_ + 1});
    lookup.insert(lookup.end(), row.history.begin(), row.history.end());
  }
  source_spans_ = {upload(source_spans, model_.device()), {}, longest_source};
  history_spans_ = {upload(history_spans, model_.device()), upload(lookup, model_.device()), position_ + 1};
}

Tensor CachedDecoder::attend_to_history(int layer, const Tensor& projections, Dropout /*dropout*/) {
  const int64_t rows = projections.size(0);
  const int64_t width = model_.config().width();
  Tensor& cache = history_cache_[layer];
  if (!cache.defined() || entries_ + rows > cache.size(0)) {
    const Tensor larger =
        at::empty({std::max(expected_entries_, (entries_ + rows) * 3 / 2), 2 * width}, projections.options());
    if (cache.defined()) larger.narrow(0, 0, entries_).copy_(cache.narrow(0, 0, entries_));
    cache = larger;
  }
  cache.narrow(0, entries_, rows).copy_(projections.narrow(1, width, 2 * width));
  return cached_attention(projections.narrow(1, 0, width), cache, history_spans_, model_.config().heads());
}

Tensor CachedDecoder::mean_of_history(int layer, const Tensor& values) {
  Tensor& sums = history_cache_[layer];
  sums = sums.defined() ? sums.add(values) : values.to(at::kFloat);
  return sums.div(position_ + 1).to(values.scalar_type());
}

Tensor CachedDecoder::attend_to_source(int layer, const Tensor& queries, Dropout /*dropout*/) {
  return cached_attention(queries, source_cache_[layer], source_spans_, model_.config().heads());
}

std::vector<Candidate> CachedDecoder::best_next(const Tensor& states, const Rows& rows,
                                                const std::vector<bool>& may_end, int count) {
  const Tensor indices = at::empty({rows.count(), count}, states.options().dtype(at::kInt));
  const Tensor log_probabilities = at::empty_like(indices, at::kFloat);
  const std::vector<LanguageSegment> segments = model_.output().segments(rows);
  for (const LanguageSegment& segment : segments) {
    const OutputClasses& classes = classes_of_(segment.language);
    const int end = classes.index_of(model_.vocabulary().end_of_sentence());
    std::vector<int32_t> barred(segment.size);
    for (int64_t i = 0; i < segment.size; ++i) barred[i] = may_end[segment.begin + i] ? -1 : end;
    best_classes_(classes.weights.project(segment.of(states)), upload(barred, states.device()), segment.of(indices),
                  segment.of(log_probabilities));
  }

  const auto picked = download<int32_t>(indices);
  const auto scores = download<float>(log_probabilities);
  std::vector<Candidate> candidates;
  for (const LanguageSegment& segment : segments) {
    const OutputClasses& classes = classes_of_(segment.language);
    for (int64_t i = segment.begin * count; i < (segment.begin + segment.size) * count; ++i) {
      candidates.push_back({classes.token(picked[i]), scores[i]});
    }
  }
  return candidates;
}

}  // namespace gourmet
