#pragma once

#include <functional>

#include "models/search/beam_search.h"
#include "models/transformer/transformer.h"

namespace gourmet {

/// Runs the Transformer's decoder one position at a time. Keys and values are appended to a cache and never move: a row
/// keeps the list of its entries, so reordering a beam copies indices only.
class CachedDecoder : public StepDecoder, private DecoderContext {
 public:
  using ClassesOf = std::function<const OutputClasses&(Language)>;

  /// Encodes the sources. `expected_entries` is a guess at the rows of all steps together.
  CachedDecoder(const Transformer& model, std::span<const Source* const> sources, ClassesOf classes_of,
                int64_t expected_entries);

  std::vector<Candidate> step(const Tokens& tokens, const std::vector<bool>& may_end, int count) override;
  void keep(std::span<const int> rows) override;

 private:
  struct Row {
    Language language;
    int32_t first_source_entry;
    int32_t source_entries;
    std::vector<int32_t> history;
  };

  Tensor attend_to_history(int layer, const Tensor& projections, Dropout dropout) override;
  Tensor mean_of_history(int layer, const Tensor& values) override;
  Tensor attend_to_source(int layer, const Tensor& queries, Dropout dropout) override;
  void locate_entries();
  std::vector<Candidate> best_next(const Tensor& states, const Rows& rows, const std::vector<bool>& may_end, int count);

  const Transformer& model_;
  ClassesOf classes_of_;
  int64_t expected_entries_;
  std::vector<Row> rows_;
  int position_ = 0;
  int64_t entries_ = 0;
  /// By layer: [source tokens, 2 * width].
  std::vector<Tensor> source_cache_;
  /// By layer: [capacity, 2 * width] or, with merged attention, the fp32 sums of [rows, width].
  std::vector<Tensor> history_cache_;
  CacheSpans source_spans_;
  CacheSpans history_spans_;
};

}  // namespace gourmet
