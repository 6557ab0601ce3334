#include "models/search/term_tracker.h"

#include <utility>

#include "data/lexicon/words.h"

namespace gourmet {

/// Calls visit(term, spelling) for each spelling of a term that is left, if it goes on from `written` begun pieces.
template <class Visit>
void TermTracker::for_each_continuation(int written, const Visit& visit) const {
  for (int term = 0; term < std::ssize(terms_); ++term) {
    for (const Tokens& spelling : terms_[term]) {
      if (!met_[term] && std::ssize(spelling) > written &&
          (written == 0 || std::equal(spelling.begin(), spelling.begin() + written, begun_->begin())))
        visit(term, spelling);
    }
  }
}

void TermTracker::set_met(int term, bool met) {
  const int sign = met ? 1 : -1;
  met_[term] = met;
  unmet_ -= sign;
  met_pieces_ += sign * static_cast<int>(std::ranges::max_element(terms_[term], {}, std::ranges::size)->size());
}

Tokens TermTracker::wanted() const {
  const int written = just_met_ < 0 ? written_ : 0;
  Tokens pieces;
  for_each_continuation(written, [&](int, const Tokens& spelling) { pieces.push_back(spelling[written]); });
  std::ranges::sort(pieces);
  pieces.erase(std::ranges::unique(pieces).begin(), pieces.end());
  return pieces;
}

void TermTracker::advance(Token token) {
  if (const int last = std::exchange(just_met_, -1); last >= 0) {
    const bool spoils = lengthens_word(vocabulary_->spelling(token)) && ends_in_word(vocabulary_->decode(*begun_));
    spoils ? set_met(last, false) : void(written_ = 0);
  }
  for (const int written : {std::exchange(written_, 0), 0}) {
    const Tokens* found = nullptr;
    for_each_continuation(written, [&](int term, const Tokens& spelling) {
      if (spelling[written] != token || just_met_ >= 0) return;
      found = &spelling;
      if (std::ssize(spelling) == written + 1) just_met_ = term;
    });
    if (found == nullptr) continue;
    begun_ = found;
    written_ = written + 1;
    if (just_met_ >= 0) set_met(just_met_, true);
    return;
  }
}

}  // namespace gourmet
