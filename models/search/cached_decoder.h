#pragma once

#include <functional>

#include "models/search/beam_search.h"
#include "models/transformer/class_stack.h"
#include "models/transformer/transformer.h"

namespace gourmet {

/// Output weights, gathered once for many steps.
struct GatheredClasses {
  GatheredClasses(const Transformer& model, std::span<const Language> languages);

  Staging staging;
  ClassStack stack;
  Matrix weights;
};

/// A decoder's large tensors. Graphs name their addresses, so a GPU hands the same ones from batch to batch.
struct DecoderMemory {
  /// By layer: [source tokens, 2 * width].
  std::vector<Tensor> sources;
  /// By layer: [entries, 2 * width] or, with merged attention, the fp32 sums of [rows, width].
  std::vector<Tensor> history;
};

/// Puts the rows of `value` at the top of `place`, where it is if it has room.
void keep_in_place(Tensor& place, const Tensor& value);

/// Runs the Transformer's decoder one position at a time. Keys and values are appended to a cache and never move: a row
/// keeps the list of its entries, so reordering a beam copies indices only.
class CachedDecoder : public StepDecoder, private DecoderContext {
 public:
  using ClassesOf = std::function<const GatheredClasses&(Language)>;

  /// Encodes the sources. `expected_entries` is a guess at the rows of all steps together.
  CachedDecoder(const Transformer& model, std::span<const Source* const> sources, ClassesOf classes_of,
                DecoderMemory& memory, int64_t expected_entries);

  /// From now on, a step's one candidate is a sample, keyed by its source; see sample_classes_.
  void sample_above(double threshold) { threshold_ = threshold; }

  std::vector<Candidate> step(const Tokens& tokens, const std::vector<bool>& may_end, int count) override;
  void keep(std::span<const int> rows) override;

 private:
  struct Row {
    Language language;
    int32_t first_source_entry;
    int32_t source_entries;
    uint64_t key;
    /// Where its entries are in `lookup_`.
    int32_t history;
  };
  struct Scoring {
    const GatheredClasses& classes;
    LogitChunk chunk;
  };

  Tensor attend_to_history(int layer, const Tensor& projections, Dropout dropout) override;
  Tensor mean_of_history(int layer, const Tensor& values) override;
  Tensor attend_to_source(int layer, const Tensor& queries, Dropout dropout) override;
  void make_room_in_history(int64_t entries);
  void locate_entries(int64_t padded_rows, Staging& staging);
  std::vector<Scoring> plan_scoring(const Rows& rows, const std::vector<bool>& may_end, Staging& staging) const;

  const Transformer& model_;
  ClassesOf classes_of_;
  DecoderMemory& memory_;
  std::vector<Row> rows_;
  int longest_source_ = 0;
  std::optional<double> threshold_;
  int position_ = 0;
  int64_t entries_ = 0;
  std::vector<int32_t> lookup_;
  /// Of the step under way.
  Staged<int32_t> new_entries_;
  CacheSpans source_spans_;
  CacheSpans history_spans_;
};

}  // namespace gourmet
