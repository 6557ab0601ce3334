#pragma once

#include <set>

#include "data/alignment_filter.h"
#include "data/language_screen.h"
#include "data/text_rules.h"

namespace gourmet {

/// What decides, for all pairs, which training sentences stay.
struct Screening {
  const Survey& survey;
  const LanguageScreen& languages;
  int max_length;
  /// The causes that drop nothing.
  std::set<Cause> kept;
  AlignmentFilter::Options misaligned;

  /// Changes whenever a verdict could.
  std::string digest() const;
};

/// The verdicts on one language pair's training text.
class TrainingFilter {
 public:
  TrainingFilter(const PairInput& input, const Screening& screening);

  struct Verdict {
    std::optional<Cause> cause;
    /// Equal for equal pairs.
    uint64_t key = 0;
  };
  /// All but duplicates. Several threads may call it, with clean sentences and their pieces.
  Verdict judge(const LinePair& sentences, const std::array<std::span<const Token>, 2>& tokens) const;
  /// For one thread, in the order of the text.
  bool is_duplicate(const Verdict& verdict) { return drops(Cause::duplicate) && !seen_.insert(verdict.key).second; }

 private:
  bool drops(Cause cause) const { return !screening_.kept.contains(cause); }

  const PairInput& input_;
  const Screening& screening_;
  TextRules rules_;
  std::array<int, 2> languages_;
  absl::flat_hash_set<uint64_t> seen_;
};

}  // namespace gourmet
