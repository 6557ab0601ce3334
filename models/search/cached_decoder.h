#pragma once

#include <functional>

#include "models/search/beam_search.h"
#include "models/transformer/class_cache.h"

namespace gourmet {

/// A decoder's large tensors. Graphs name their addresses, so a GPU hands the same ones from batch to batch.
struct DecoderMemory {
  /// By encoder, then layer: [source tokens, 2 * width].
  std::vector<Tensor> sources;
  /// By layer: [entries, 2 * width] or, with merged attention, the fp32 sums of [rows, width].
  std::vector<Tensor> history;
};

/// Puts the rows of `value` at the top of `place`, where it is if it has room.
void keep_in_place(Tensor& place, const Tensor& value);

/// Changes the scores that search goes by.
class StepGuide {
 public:
  virtual ~StepGuide() = default;
  /// As StepDecoder's `step`, before any `apply` of that step, and as its `keep`.
  virtual void extend(const Tokens& tokens) = 0;
  virtual void keep(std::span<const int> rows) = 0;
  /// From [rows, classes] of logits in fp32 to log-probabilities, or what is to stand for them.
  virtual Tensor apply(const Tensor& logits, const Tensor& states, const LanguageSegment& rows) = 0;
};

/// Runs the Transformer's decoder one position at a time. Keys and values are appended to a cache and never move: a row
/// keeps the list of its entries, so reordering a beam copies indices only.
class CachedDecoder : public StepDecoder, private DecoderContext {
 public:
  /// Guides and asked tokens need each language to have classes of its own.
  using ClassesOf = std::function<const GatheredClasses&(Language)>;

  struct Options {
    /// A guess at the rows of all steps together.
    int64_t expected_entries;
    /// With it, a step's one candidate is a sample, keyed by its source; see sample_classes_.
    std::optional<double> sample_above;
    /// Or else the latent vector, if the model has one, is its mean.
    bool samples_latent = false;
    /// It then reads only the sources' target languages.
    bool is_language_model = false;
  };

  /// Encodes the sources.
  CachedDecoder(const Transformer& model, std::span<const Source* const> sources, ClassesOf classes_of,
                DecoderMemory& memory, const Options& options);

  /// The first encoder's states, which are kept for a model with a lexicon only, and where each sentence starts there.
  const Tensor& encoded() const { return encoded_; }
  const std::vector<int32_t>& source_offsets() const { return source_offsets_[0]; }
  void add_guide(std::unique_ptr<StepGuide> guide) { guides_.push_back(std::move(guide)); }

  std::vector<Candidate> step(const Tokens& tokens, const std::vector<bool>& may_end, int count,
                              std::span<const AskedToken> asked) override;
  void keep(std::span<const int> rows) override;
  /// A step that picks nothing, and returns [rows, width].
  Tensor states(const Tokens& tokens);

 private:
  struct Row {
    Language language;
    int32_t sentence;
    uint64_t key;
    /// Where its entries are in `lookup_`.
    int32_t history;
  };
  class Position;
  struct Scoring {
    const GatheredClasses& classes;
    LogitChunk chunk;
  };

  Tensor attend_to_history(int layer, const Tensor& projections, Dropout dropout) override;
  Tensor mean_of_history(int layer, const Tensor& values) override;
  int encoders() const override { return static_cast<int>(source_offsets_.size()); }
  Tensor attend_to_source(int encoder, int layer, const Tensor& queries, Dropout dropout) override;
  void encode(std::span<const Source* const> sources);
  void make_room_in_history(int64_t entries);
  void locate_entries(int64_t padded_rows, Staging& staging);
  std::vector<Scoring> plan_scoring(const Rows& rows, const std::vector<bool>& may_end, Staging& staging) const;
  void apply_guides(const Tensor& logits, const Tensor& states, const LogitChunk& chunk) const;
  Tensor asked_logits(const Tensor& logits, const LogitChunk& chunk, std::span<const AskedToken> asked) const;

  const Transformer& model_;
  ClassesOf classes_of_;
  DecoderMemory& memory_;
  Options options_;
  std::vector<Row> rows_;
  /// By encoder.
  std::vector<std::vector<int32_t>> source_offsets_;
  int longest_source_ = 0;
  Tensor encoded_;
  /// Until the first position has read it.
  Tensor latent_;
  std::vector<std::unique_ptr<StepGuide>> guides_;
  int position_ = 0;
  int64_t entries_ = 0;
  std::vector<int32_t> lookup_;
  /// Of the step under way.
  Staged<int32_t> new_entries_;
  std::vector<CacheSpans> source_spans_;
  CacheSpans history_spans_;
};

}  // namespace gourmet
