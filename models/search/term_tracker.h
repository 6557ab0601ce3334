#pragma once

#include "models/transformer/source.h"

namespace gourmet {

/// Follows which of a sentence's required terms a partial translation has, as whole words.
class TermTracker {
 public:
  TermTracker() = default;
  /// Both must outlive it.
  TermTracker(std::span<const RequiredTerm> terms, const Vocabulary& vocabulary)
      : terms_(terms), vocabulary_(&vocabulary), met_(terms.size()), unmet_(static_cast<int>(terms.size())) {}

  bool has_all() const { return unmet_ == 0; }
  /// The pieces of terms that it has so far, each term counting as its longest spelling.
  int bank() const { return met_pieces_ + (just_met_ < 0 ? written_ : 0); }
  /// The pieces that would bring it on: with a term begun, the next of that; else the first of any that is left.
  Tokens wanted() const;
  void advance(Token token);

 private:
  template <class Visit>
  void for_each_continuation(int written, const Visit& visit) const;
  void set_met(int term, bool met);

  std::span<const RequiredTerm> terms_;
  const Vocabulary* vocabulary_ = nullptr;
  std::vector<bool> met_;
  int unmet_ = 0;
  int met_pieces_ = 0;
  /// The translation ends with so many pieces of this spelling.
  const Tokens* begun_ = nullptr;
  int written_ = 0;
  /// A term that the last piece has finished, unless the next one makes a longer word of it.
  int just_met_ = -1;
};

}  // namespace gourmet
